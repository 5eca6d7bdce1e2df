// npm test -- FILE NAME
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { readSelection } = require('../../scripts/lib/selection')
const { ROOT } = require('../helpers')
const { exec } = require('../helpers/processes')

const options = { timeout: 300_000 }

async function npmTest(t, words, variables) {
  const cache = await t.tmp()
  const env = { ...process.env, THINKCAP_CACHE: cache, HF_HUB_OFFLINE: '1', ...variables }
  const command = [process.execPath, path.join(ROOT, 'scripts/test.js'), ...words]
  const result = await exec(command, { env })
  t.alike(fs.readdirSync(cache), [], 'no model is fetched')
  return result
}

test('a unit test runs by its name on both runtimes, with no compiler', options, async (t) => {
  const words = ['test/unit', 'Malformed name or hub']
  const { stdout, stderr, code } = await npmTest(t, words, { PATH: '' })
  t.ok(/^(ok 1 - .*\n){2}2 passed, 0 failed\n$/.test(stdout), stdout)
  t.ok(/on node\n.*on bare\n$/.test(stderr), stderr)
  t.is(code, 0)
})

test('a C++ test runs by its name', options, async (t) => {
  const { stdout, code } = await npmTest(t, ['test/native', 'hasthescanofboth'])
  t.ok(/OK \] GpuCheck.HasTheScanOfBothMambas .*\n1 passed, 0 failed\n$/.test(stdout), stdout)
  t.is(code, 0)
})

test('only the models of the chosen tests are needed', options, (t) => {
  const modelsOf = (...words) => readSelection(words).models
  t.alike(modelsOf('test/integration/budget.test.js'), [])
  t.alike(modelsOf('test/integration/real-vision.test.js'), ['VISION'])
  t.alike(modelsOf('test/integration/inspect.test.js'), ['EMBEDDERS'])
  t.alike(modelsOf('test/integration/inspect.test.js', 'a failed load'), [])
  t.alike(modelsOf('test/reasoner/memory.test.js'), ['REASONER'])
})

test('a name alone is looked for in JavaScript and in C++', options, (t) => {
  t.alike(readSelection(['An archive is', 'unpacked only']).files, ['test/scripts/setup.test.js'])
  const { files, native } = readSelection(['Any/GpuCheck.HasTheScanOfBothMambas/0'])
  t.alike([files, native], [[], ['GpuCheck.HasTheScanOfBothMambas']])
})

test('words that choose no test are an error', options, (t) => {
  t.exception(() => readSelection(['test/unit/absent.test.js']), /no tests in 'test.unit.absent/)
  t.exception(() => readSelection(['test/helpers']), /no tests in/)
  t.exception(() => readSelection(['test/unit', 'xyzzy']), /No test in test.unit has 'xyzzy'/)
})
