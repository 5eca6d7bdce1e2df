const test = require('brittle')
const fs = require('fs')
const path = require('path')
const { chain, randomModel, scriptedModel } = require('../fixtures/models')
const { PACKAGE, ROOT, THINKER, fileOf, isBare, runProgram } = require('../helpers')

// These watch resident memory, so their model is large enough to show in it.
const WEIGHED = ['twenty loads', 'a model that is dropped']
const heavyModel = () =>
  scriptedModel({ ...THINKER, ...chain(...Array.from({ length: 2500 }, (_, i) => `word${i}`)) })

const SCENARIOS = [
  'idle',
  'exit while streaming',
  'exit while loading',
  'end while suspended',
  'a conversation that is edited while suspended',
  'end while an edit waits for a suspended run',
  'failures that nobody reads',
  'workers that are ended at any moment',
  ...WEIGHED,
  // Bare waits for its threads at exit, whatever they run.
  isBare ? "Bare's suspension" : 'exit while workers are busy'
]

for (const scenario of SCENARIOS) {
  test(`the process ends cleanly and silently: ${scenario}`, async (t) => {
    const file = await fileOf(t, WEIGHED.includes(scenario) ? heavyModel() : randomModel('llama'))
    const options = { cwd: path.dirname(file), flags: ['--expose-gc'] }
    const { output, ...exit } = await runProgram('lifetime.js', [file, scenario], options)
    t.alike(exit, { code: 0, signal: null })
    t.is(output, 'done\n')
  })
}

test('the package can be imported', async (t) => {
  t.is((await runProgram('import.mjs', [])).output, 'Llm true 512\n')
})

function copyFolder(from, to) {
  fs.mkdirSync(to, { recursive: true })
  for (const name of fs.readdirSync(from)) {
    const copy = fs.statSync(path.join(from, name)).isDirectory() ? copyFolder : fs.copyFileSync
    copy(path.join(from, name), path.join(to, name))
  }
}

test('the binary is found under a path with spaces, or the error lists the paths tried', async (t) => {
  const copy = path.join(await t.tmp(), 'my app')
  for (const folder of ['dist', 'test/fixtures/programs'])
    copyFolder(path.join(PACKAGE, folder), path.join(copy, folder))
  fs.copyFileSync(path.join(ROOT, 'package.json'), path.join(copy, 'package.json'))
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(copy, 'node_modules'))
  const env = { NODE_PATH: path.join(ROOT, 'node_modules') } // wine makes no links.
  const file = await fileOf(t, randomModel('llama'))
  const run = () =>
    runProgram(path.join(copy, 'test/fixtures/programs/lifetime.js'), [file, 'idle'], { env })

  const { output } = await run()
  t.ok(
    /no usable binary/.test(output) &&
      /my(%20| )app.prebuilds/.test(output) &&
      /npm run build/.test(output),
    output
  )
  copyFolder(path.join(PACKAGE, 'prebuilds'), path.join(copy, 'prebuilds'))
  t.is((await run()).output, 'done\n')
})
