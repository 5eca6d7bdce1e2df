// The ways in which the package reaches an app, with the portable binaries that are released.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { pathToFileURL } = require('node:url')
const { HOST } = require('../../scripts/lib/build')
const { binOf } = require('../../scripts/lib/shell')
const { ROOT } = require('../helpers')
const {
  ANSWER,
  BARE,
  answersOnBothRuntimes,
  appFromTarball,
  appWith,
  exec
} = require('../helpers/install')

const STAGED = process.env.THINKCAP_TEST_PACKAGE
const options = { timeout: 3_600_000 }

test('the tarball runs with install scripts off and no compiler', options, async (t) => {
  const app = await appFromTarball(t, STAGED)
  answersOnBothRuntimes(t, app)

  const binaries = fs.readdirSync(path.join(app, 'node_modules/thinkcap/prebuilds', HOST))
  t.alike(binaries.sort(), ['THIRD-PARTY-LICENSES.md', 'thinkcap', 'thinkcap.bare'], 'one addon')

  const libraries = path.join(app, 'node_modules/thinkcap/prebuilds', HOST, 'thinkcap')
  const names = fs.readdirSync(libraries)
  t.ok(
    names.every((name) => name.startsWith('libthinkcap-')),
    "no name is another llama.cpp addon's"
  )

  // As on a machine without their loaders, and with only the plainest of processors.
  for (const name of names.filter((each) => !/base|x64/.test(each)))
    fs.writeFileSync(path.join(libraries, name), '')
  answersOnBothRuntimes(t, app)

  for (const name of ['libthinkcap-cpu-x64.so', 'libggml-cpu.so', 'libggml-cpu-x64.so']) {
    fs.copyFileSync(path.join(libraries, 'libthinkcap-cpu-x64.so'), path.join(app, name))
  }
  fs.unlinkSync(path.join(libraries, 'libthinkcap-cpu-x64.so'))
  const refusal = exec(app, [process.execPath, 'app.js', 'model.gguf'])
  t.ok(
    /None of the libthinkcap-cpu.*BACKEND_UNAVAILABLE/s.test(refusal),
    'nothing loads from the working folder'
  )
})

test('it runs linked and bundled, as in a mobile app', options, async (t) => {
  const app = await appFromTarball(t, STAGED)
  const shipped = path.join(path.dirname(app), 'shipped app')
  const linked = exec(app, [process.execPath, binOf('bare-link'), '--host', HOST, '--out', shipped])
  t.absent(linked.startsWith('failed'), linked)
  const bundle = path.join(shipped, 'app.bundle')
  t.is(
    exec(app, [
      process.execPath,
      binOf('bare-pack'),
      '--linked',
      '--host',
      HOST,
      '--out',
      bundle,
      'app.js'
    ]),
    ''
  )
  fs.rmSync(path.join(app, 'node_modules'), { recursive: true })
  const env = { LD_LIBRARY_PATH: path.join(shipped, 'lib') }
  t.is(exec(shipped, [BARE, bundle, path.join(app, 'model.gguf')], env), ANSWER)
})

test('thinkcap/testing loads in Jest and Vitest, with no binary', options, async (t) => {
  const app = await appFromTarball(t, STAGED)
  exec(app, [
    'npm',
    'install',
    '--no-audit',
    '--no-fund',
    '--ignore-scripts',
    'jest@30',
    'vitest@3'
  ])
  fs.rmSync(path.join(app, 'node_modules/thinkcap/prebuilds'), { recursive: true })
  const body = `test('a reply', async () => {
    const model = scriptedModel([{ reasoning: 'Hm.', text: 'Yes.' }, new Error('Boom')])
    await model.load()
    expect((await (await model.act('Hi')).result()).text).toBe('Yes.')
    await expect((await model.run('Hi')).result()).rejects.toThrow('Boom')
  })`
  for (const [runner, file, head, ...flags] of [
    ['jest', 'a.test.js', "const { scriptedModel } = require('thinkcap/testing')"],
    ['vitest', 'b.test.mjs', "import { scriptedModel } from 'thinkcap/testing'", 'run', '--globals']
  ]) {
    fs.writeFileSync(path.join(app, file), `${head}\n${body}`)
    const output = exec(app, ['npx', runner, ...flags, file])
    t.absent(output.startsWith('failed'), output)
  }
})

const PREREQUISITES = [
  ...['node', 'npm', 'sh'], // npm runs scripts through a shell.
  ...['git', 'basename', 'sed', 'uname'], // git's own scripts call these.
  ...['gcc', 'g++', 'as', 'ld', 'ar', 'ranlib']
]

test('a git URL builds with only Node, git and a compiler, and shows it', options, async (t) => {
  const PATH = await t.tmp()
  for (const name of PREREQUISITES)
    fs.symlinkSync(exec(ROOT, ['which', name]).trim(), path.join(PATH, name))
  // What is committed, not the working tree.
  const repository = path.join(await t.tmp(), 'thinkcap')
  exec(ROOT, ['git', 'clone', '--quiet', ROOT, repository])

  const app = await appWith(t)
  const install = `PATH='${PATH}' npm install --no-audit 'git+${pathToFileURL(repository)}'`
  const terminal = exec(app, ['script', '--quiet', '--return', '--command', install, '/dev/null'])
  t.absent(terminal.startsWith('failed'), terminal.slice(-2000))
  t.ok(/Fetching llama.cpp.*\[100\/\d+\]/s.test(terminal), 'the terminal shows the progress')
  answersOnBothRuntimes(t, app)
})
