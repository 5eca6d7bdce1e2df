// The macOS builds that `npm run test:apple` has linked, and our sources compiled for iOS.
const test = require('brittle')
const { exec, execFileSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { promisify } = require('node:util')
const { inParallel } = require('../../scripts/lib/build')
const { presetSettings } = require('../../scripts/lib/presets')

const ROOT = path.join(__dirname, '../..')
const BUILDS = process.env.THINKCAP_TEST_BUILDS

const output = (program, ...args) =>
  execFileSync(program, args, { encoding: 'utf8', maxBuffer: 1e9 })
const targetOf = (preset) => presetSettings(preset).CMAKE_OSX_DEPLOYMENT_TARGET
const addonOf = (preset) => path.join(BUILDS, preset, 'Release', 'thinkcap.bare')

function binariesOf(preset) {
  const folder = path.join(BUILDS, preset, 'thinkcap')
  const libraries = fs.existsSync(folder) ? fs.readdirSync(folder) : []
  const base = output('find', path.join(BUILDS, preset), '-name', 'libthinkcap-base.dylib').trim()
  return [
    ...new Set([addonOf(preset), ...libraries.map((name) => path.join(folder, name)), base])
  ].filter(Boolean)
}

// Node-API, which the host has, and the C++ runtime, which the system has.
const PROVIDED =
  /^_(napi_|node_api_|__cxa_|__gxx_personality|__dynamic_cast|_Z(n[wa]m|d[la]Pv)|_Z(T[ISVT]|T[hv][\dn_]+)?N?K?S[st]|_ZTVN10__cxxabiv1|_ZTI(P?K?[a-z]|Dn)$)/

for (const preset of ['darwin-arm64', 'darwin-x64']) {
  test(`${preset} leaves only Node-API and the C++ runtime to be found at run time`, (t) => {
    for (const binary of binariesOf(preset)) {
      const symbols = output('llvm-nm-19', '-m', '--undefined-only', binary)
      const open = [...symbols.matchAll(/(\S+) \(dynamically looked up\)/g)].map(([, name]) => name)
      t.ok(open.length > 0)
      t.alike(
        open.filter((name) => !PROVIDED.test(name)),
        [],
        path.basename(binary)
      )
    }
    const exported = output('llvm-nm-19', '--extern-only', '--defined-only', addonOf(preset))
    t.ok(/_napi_register_module_v1/.test(exported) && /_bare_register_module_v0/.test(exported))
    t.ok(output('llvm-otool-19', '-l', addonOf(preset)).includes(`minos ${targetOf(preset)}`))
  })
}

test('darwin-x64 has a CPU backend for processors without AVX2', (t) => {
  t.alike(
    binariesOf('darwin-x64')
      .map((file) => path.basename(file))
      .sort(),
    [
      'libthinkcap-base.dylib',
      'libthinkcap-cpu-haswell.dylib',
      'libthinkcap-cpu-x64.dylib',
      'thinkcap.bare'
    ]
  )
})

// The App Store refuses a framework whose binary needs a later system than its Info.plist says.
test('the deployment targets are those that bare-link declares', (t) => {
  const file = 'node_modules/bare-link/lib/platform/apple/create-framework.js'
  const declared = /isMac \? '([\d.]+)' : '([\d.]+)'/.exec(
    fs.readFileSync(path.join(ROOT, file), 'utf8')
  )
  t.alike([targetOf('darwin-arm64'), targetOf('ios-arm64')], declared.slice(1))
})

const commandsOf = (preset) =>
  JSON.parse(fs.readFileSync(path.join(BUILDS, preset, 'compile_commands.json')))

function compileForIos({ command, directory }, flags = '') {
  const forIos = command
    .replace(/--target=\S+/, `--target=arm64-apple-ios${targetOf('ios-arm64')}`)
    .replace(/ -mmacosx-version-min=\S+/, '')
    .replace(/ -o \S+/, ` -fsyntax-only ${flags}`)
  return promisify(exec)(forIos, { cwd: directory })
}

test('our sources compile for the iOS deployment target', { timeout: 3_600_000 }, async (t) => {
  const ours = commandsOf('darwin-arm64').filter(({ file }) =>
    /^(addon|binding)\b/.test(path.relative(ROOT, file))
  )
  t.ok(ours.length > 100)
  await inParallel(ours, (each) =>
    t.execution(compileForIos(each, '-DGGML_USE_METAL'), path.relative(ROOT, each.file))
  )
})

// Its two Objective-C files and its shaders need Apple's SDK.
test("the Metal backend's C++ compiles for iOS", { timeout: 600_000 }, async (t) => {
  const model = commandsOf('darwin-arm64').find(({ file }) => file.endsWith('ggml-backend.cpp'))
  const folder = path.join(path.dirname(model.file), 'ggml-metal')
  const names = fs.readdirSync(folder).filter((name) => name.endsWith('.cpp'))
  t.ok(names.length >= 6)
  await inParallel(names, (name) => {
    const command = model.command.replace(/ -c \S+/, ` -c ${path.join(folder, name)}`)
    return t.execution(compileForIos({ ...model, command }, `-I${path.dirname(folder)}`), name)
  })
})

test('for iOS, only our kernels have instructions that an older iPhone lacks', (t) => {
  const objects = output('find', path.join(BUILDS, 'ios-arm64'), '-path', '*ggml-cpu.dir*.o')
  const users = objects
    .trim()
    .split('\n')
    .flatMap((file) => output('llvm-objdump-19', '-d', '--mattr=+all', file).split('\n\n'))
    .filter((code) => /\s([su]dot|usdot|[su]mmla|bfdot|(ldadd|cas|swp)a?l?[bh]?)[.\s]/.test(code))
    .map((code) => /<(.*)>:/.exec(code)[1])
  t.ok(users.length > 10, `${users.length} functions have dotprod`)
  t.alike(
    users.filter((name) => !name.includes('8thinkcap7kernels')),
    []
  )
})
