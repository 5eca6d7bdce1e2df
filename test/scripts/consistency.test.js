// What is written in more than one place agrees.
const test = require('brittle')
const { execFileSync } = require('node:child_process')
const { BUILD } = require('../../scripts/lib/build')
const fs = require('node:fs')
const path = require('node:path')
const { checkLayers } = require('../../scripts/lib/layers')
const { NDK_VERSION } = require('../../scripts/lib/ndk')
const { statementsOf } = require('../../scripts/lib/typescript-source')
const { Llm, ROOT } = require('../helpers')

const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8')

test('the limits are the same in TypeScript, in C++ and in the docs', (t) => {
  const constants = [...read('addon/core/limits.h').matchAll(/ k(\w)(\w+) = ([\d']+);/g)].map(
    ([, first, rest, value]) => [first.toLowerCase() + rest, Number(value.replaceAll("'", ''))]
  )
  const { grammarSteps, templateOperators, ...native } = Object.fromEntries(constants)
  t.alike({ ...Llm.limits, ...native }, { ...Llm.limits })
  const page = read('docs/api.md').split('## Limits')[1]
  for (const [name, value] of Object.entries({ ...Llm.limits, grammarSteps, templateOperators })) {
    t.ok(new RegExp(` ${value.toLocaleString('en')}(?!,?\\d)`).test(page), name)
  }
})

// Linux's linker drops dead code before it looks for symbols, and Windows' linkers after.
test('our libraries define every symbol of llama.cpp and of ours that they refer to', {
  skip: process.platform !== 'linux'
}, (t) => {
  const archives = fs.readdirSync(BUILD, { recursive: true }).filter((name) => name.endsWith('.a'))
  const symbols = (flag) =>
    execFileSync('nm', [flag, '--just-symbols', ...archives], {
      cwd: BUILD,
      encoding: 'utf8',
      maxBuffer: 1e9
    }).split('\n')
  const defined = new Set(symbols('--defined-only'))
  const wanted = symbols('--undefined-only').filter((name) =>
    /llama|ggml|gguf|common_|mtmd|thinkcap/i.test(name)
  )
  t.ok(wanted.length > 500)
  t.alike(
    wanted.filter((name) => !defined.has(name)),
    []
  )
})

test('the check of the layers finds a use from below, a wrong list and a missing folder', (t) => {
  const page = read('docs/architecture.md')
  const rowOf = (folder) => page.split('\n').find((line) => line.startsWith(`| \`${folder}\``))
  t.execution(() => checkLayers(page))
  for (const folder of ['lib/core', 'addon/core']) {
    const without = page.replace(rowOf(folder), '')
    t.exception(() => checkLayers(without), /it should list/)
    t.exception(() => checkLayers(`${rowOf(folder)}\n${without}`), /core, from above it/)
  }
  t.exception(
    () => checkLayers(page.replace('| gpu, images, sound, config,', '| config,')),
    /llama uses: gpu, images/
  )
})

test("phones are checked against the example's React Native, and built with its NDK", (t) => {
  const { dependencies } = JSON.parse(read('examples/react-native/package.json'))
  const pins = JSON.parse(read('vendor/archives.json'))
  for (const name of ['react-native', 'react-native-bare-kit'])
    t.is(pins[name].version, dependencies[name])
  t.ok(read('.github/workflows/prebuilds.yml').includes(`NDK: ${NDK_VERSION}\n`))
})

test('the example bundles with the versions that the install suite bundles with', (t) => {
  const ours = JSON.parse(read('package.json')).devDependencies
  const { devDependencies } = JSON.parse(read('examples/react-native/package.json'))
  for (const name of ['bare-lief', 'bare-pack', 'sodium-native'])
    t.is(devDependencies[name], ours[name], name)
})

test("the phone guide shows the example's own code, and names this version's tarball", (t) => {
  const page = read('docs/guides/phone-app.md')
  for (const name of ['worklet.js', 'assistant.js'])
    t.ok(page.includes(read(`examples/react-native/${name}`)), name)
  const { version } = JSON.parse(read('package.json'))
  t.ok(page.includes(`thinkcap-${version}.tgz`))
  t.is(/^## (.*)/m.exec(read('CHANGELOG.md').replace('## Unreleased', ''))[1], version)
})

test('CommonJS has the same names as ES modules', (t) => {
  const exported = statementsOf(read('lib/api.ts')).flatMap(({ specifiers }) =>
    specifiers.map((each) => each.exported.name)
  )
  const namespace = statementsOf(read('index.ts')).find(
    ({ type }) => type === 'TSModuleDeclaration'
  )
  const types = namespace.body.body.map(({ declaration }) => declaration.id.name)
  t.alike([...new Set([...types, ...Object.keys(Llm)])].sort(), exported.sort())
})

// The release suites test a copy of the package, whose classes are not those of dist/.
test('the tests that also run on a copy of the package load nothing from dist/', (t) => {
  const files = ['integration', 'gpu', 'platform'].flatMap((suite) =>
    fs.readdirSync(path.join(ROOT, 'test', suite)).map((name) => `test/${suite}/${name}`)
  )
  t.alike(
    files.filter((file) => /require\('(\.\.\/\.\.\/dist|thinkcap)/.test(read(file))),
    []
  )
})
