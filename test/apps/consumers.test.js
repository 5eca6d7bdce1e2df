// The package as other code sees it.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { binOf } = require('../../scripts/lib/shell')
const { ROOT } = require('../helpers')
const { RUNTIMES, exec } = require('../helpers/processes')
const { OUTCOME, recordExample } = require('../helpers/react-native')

const FLAGS =
  '--ignoreConfig --noEmit --strict --skipLibCheck --module node16 --target esnext --types node'
const TSC = [process.execPath, binOf('typescript', 'tsc'), ...FLAGS.split(' ')]

test('the types check from CommonJS and from an ES module', { timeout: 120_000 }, async (t) => {
  const command = [...TSC, 'required.cts', 'imported.mts']
  const { stdout, code } = await exec(command, { cwd: path.join(ROOT, 'test/fixtures/consumers') })
  t.alike([stdout, code], ['', 0])
})

test('a misspelt option is reported as one, and not as a wrong batch', {
  timeout: 120_000
}, async (t) => {
  const file = path.join(ROOT, 'build', 'misspelt.mts')
  const call = "model.run('Hi', { generationParams: { reasoning_budgte: 1 } })"
  fs.writeFileSync(file, `import type Llm from 'thinkcap'\ndeclare const model: Llm\n${call}\n`)
  const { stdout } = await exec([...TSC, file])
  t.ok(/Did you mean to write 'reasoning_budget'/.test(stdout) && !/BatchItem/.test(stdout), stdout)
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
