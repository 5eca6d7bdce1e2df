// `npm run phone`, and its check of symbols against the libraries that an app really has.
const test = require('brittle')
const { execFileSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { ensureArchive } = require('../../scripts/lib/archives')
const { ADDON } = require('../../scripts/lib/build')
const { checkForPhone } = require('../../scripts/lib/phone-check')
const { binOf } = require('../../scripts/lib/shell')
const { version } = require('../../package.json')
const { ROOT } = require('../helpers')
const { appWith, exec } = require('../helpers/install')
const { asOnAppleSilicon, standInNdk, standInXcode } = require('./stand-ins')

const options = { timeout: 3_600_000 }
process.env.ANDROID_NDK_HOME = standInNdk()
process.env.PATH = `${standInXcode()}:${process.env.PATH}`

test(
  'with only an NDK, a Mac makes a tarball that links into an Android app',
  options,
  async (t) => {
    const folder = await t.tmp()
    const env = { ...process.env, INIT_CWD: folder, NODE_OPTIONS: asOnAppleSilicon() }
    const tarball = path.join(folder, `thinkcap-${version}.tgz`)
    t.is(exec(ROOT, [process.execPath, 'scripts/phone.js', 'android'], env), `${tarball}\n`)
    const cache = fs.readFileSync(path.join(ROOT, 'build/android-arm64/CMakeCache.txt'), 'utf8')
    t.ok(/_DARWIN_/.test(cache), 'cmake-js took this machine for a Mac')

    const app = await appWith(t, tarball)
    t.ok(/^android-arm64 /m.test(exec(app, ['npx', 'thinkcap', 'platforms', 'android-arm64'])))
    t.alike(
      fs.readdirSync(path.join(app, 'node_modules/thinkcap/prebuilds/android-arm64')).sort(),
      ['THIRD-PARTY-LICENSES.md', 'thinkcap', 'thinkcap.bare']
    )
    exec(app, [process.execPath, binOf('bare-link'), '--host', 'android-arm64', '--out', 'linked'])
    const linked = fs.readdirSync(path.join(app, 'linked/arm64-v8a'))
    t.alike(linked.filter((name) => /thinkcap|OpenCL/.test(name)).sort(), [
      'libthinkcap-base.so',
      'libthinkcap-cpu-android_armv8.0_1.so',
      'libthinkcap-cpu-android_armv8.2_2.so',
      'libthinkcap-cpu-android_armv8.6_1.so',
      'libthinkcap-opencl.so',
      `libthinkcap.${version}.so`
    ])
  }
)

// The part of Node-API that the real addon uses.
const NODE_API = String(execFileSync('nm', ['--dynamic', '--undefined-only', ADDON])).match(
  /\b(napi|node_api)_\w+/g
)

// Makes thinkcap.bare in a new folder: a library that refers to these functions.
async function libraryThatCalls(t, names, flags) {
  const folder = await t.tmp()
  const declarations = names.map((name) => `void ${name}(void);`).join('')
  const optional = '__attribute__((weak)) void may_be_absent(void);'
  const input = `${declarations} ${optional} void* all[] = { may_be_absent, ${names} };`
  const common = ['-shared', '-fPIC', '-nostdlib', '-fuse-ld=lld', '-o', 'thinkcap.bare']
  execFileSync('clang-19', [...common, ...flags, '-xc', '-'], { cwd: folder, input })
  return folder
}

for (const [target, triple, abi] of [
  ['android-arm64', 'aarch64', 'arm64-v8a'],
  ['android-x64', 'x86_64', 'x86_64']
]) {
  test(`${target}: a symbol or a library that an app lacks is named`, options, async (t) => {
    const libcxx = path.join(ensureArchive('react-native'), abi, 'libc++_shared.so')
    const check = async (names, ...libraries) => {
      const flags = [`--target=${triple}-linux-android29`, libcxx, ...libraries]
      const folder = await libraryThatCalls(t, names, flags)
      checkForPhone(target, folder, folder)
    }
    t.ok(NODE_API.length > 20)
    await t.execution(check([...NODE_API, '_ZNSt6__ndk15mutex4lockEv']))

    // A later libc++ than React Native's has the second function.
    const absent = ['napi_nonsense', '_ZNSt6__ndk113__hash_memoryEPKvm']
    await t.exception(
      check([...NODE_API, ...absent]),
      /thinkcap.bare needs _ZNSt6__ndk113__hash_memoryEPKvm, napi_nonsense\n.*27\.1/
    )
    const flags = [`--target=${triple}-linux-android29`, '-Wl,-soname,libomp.so']
    const openMp = path.join(await libraryThatCalls(t, [], flags), 'thinkcap.bare')
    await t.exception(check(NODE_API, openMp), /thinkcap.bare needs libomp.so\n/)
  })
}

for (const [target, triple] of [
  ['ios-arm64', 'arm64-apple-ios14'],
  ['ios-arm64-simulator', 'arm64-apple-ios14-simulator'],
  ['ios-x64-simulator', 'x86_64-apple-ios14-simulator']
]) {
  test(`${target}: a symbol that BareKit lacks is named`, options, async (t) => {
    const flags = [`--target=${triple}`, '-Wl,-undefined,dynamic_lookup']
    const check = async (names) =>
      checkForPhone(target, await libraryThatCalls(t, names, flags), '')
    await t.execution(check(NODE_API))
    await t.exception(check([...NODE_API, 'napi_nonsense']), /thinkcap.bare needs _napi_nonsense$/)
  })
}
