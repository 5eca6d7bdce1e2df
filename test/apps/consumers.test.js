// The package as other code sees it.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { binOf } = require('../../scripts/lib/shell')
const { ROOT } = require('../helpers')
const { RUNTIMES, exec } = require('../helpers/processes')
const { OUTCOME, recordExample } = require('../helpers/react-native')

test('the types check from CommonJS and from an ES module', { timeout: 120_000 }, async (t) => {
  const flags =
    '--ignoreConfig --noEmit --strict --skipLibCheck --module node16 --target esnext --types node'
  const files = ['required.cts', 'imported.mts']
  const command = [process.execPath, binOf('typescript', 'tsc'), ...flags.split(' '), ...files]
  const { stdout, code } = await exec(command, { cwd: path.join(ROOT, 'test/fixtures/consumers') })
  t.alike([stdout, code], ['', 0])
})

test('every entry point has named imports on both runtimes', async (t) => {
  for (const runtime of Object.values(RUNTIMES)) {
    const { stdout } = await exec([
      runtime,
      path.join(ROOT, 'test/fixtures/programs/import-extras.mjs')
    ])
    t.is(stdout, 'thinkcap,pull,mcpTools,connect,serve\n')
  }
})

test('the React Native example runs, with a Bare process for its worklet', async (t) => {
  const app = await t.tmp()
  fs.mkdirSync(path.join(app, 'node_modules'))
  fs.symlinkSync(ROOT, path.join(app, 'node_modules/thinkcap'))
  fs.symlinkSync(
    path.join(ROOT, 'node_modules/bare-pipe'),
    path.join(app, 'node_modules/bare-pipe')
  )
  t.is(await recordExample(app), OUTCOME)
})
