// Checks Apple's platforms from Linux: links the CPU builds for macOS, and compiles for iOS.
const fs = require('node:fs')
const path = require('node:path')
const { compile, prepareSources } = require('./build')
const { condaPrefix } = require('./conda')
const { presetSettings } = require('./presets')
const { ROOT, step } = require('./shell')
const { runBrittle } = require('./suites')
const { LLVM } = require('./toolchains')
const { ensureDebianPackages } = require('./tools')

const BUILDS = path.join(ROOT, 'build', 'apple-check')

/** Debian's libc++ is set up to ignore which of Apple's systems have each feature. This is not. */
function libcxxConfigFolder() {
  const original = fs.readFileSync('/usr/lib/llvm-19/include/c++/v1/__config_site', 'utf8')
  const file = path.join(BUILDS, 'libc++', '__config_site')
  if (!fs.existsSync(file)) {
    fs.mkdirSync(path.dirname(file), { recursive: true })
    fs.writeFileSync(file, original.replace(/.*NO_VENDOR_AVAILABILITY.*/, ''))
  }
  return path.dirname(file)
}

function crossSettings() {
  return {
    CMAKE_TOOLCHAIN_FILE: path.join(ROOT, 'cmake', 'apple-check.cmake'),
    THINKCAP_ZIG_LIBC: path.join(condaPrefix('zig', ['zig=0.15.2']), 'lib', 'zig', 'libc'),
    THINKCAP_LIBCXX_CONFIG: libcxxConfigFolder(),
    GGML_METAL: 'OFF'
  }
}

/** Optimized as a release is, since the test reads its instructions. */
function compileCpuBackendForIos() {
  step("Compiling ggml's CPU backend for ios-arm64")
  const { CMAKE_SYSTEM_NAME, CMAKE_OSX_SYSROOT, CMAKE_OSX_DEPLOYMENT_TARGET, ...preset } =
    presetSettings('ios-arm64')
  const settings = {
    ...preset,
    ...crossSettings(),
    THINKCAP_IOS_VERSION: String(CMAKE_OSX_DEPLOYMENT_TARGET)
  }
  compile(path.join(BUILDS, 'ios-arm64'), settings, ['ggml-cpu'])
}

/** @param {string} target */
function linkForMac(target) {
  step(`Linking for ${target}`)
  compile(path.join(BUILDS, target), {
    ...presetSettings(target),
    ...crossSettings(),
    // Without optimization it is faster, and no reference to a missing symbol is optimized away.
    CMAKE_C_FLAGS_RELEASE: '-DNDEBUG',
    CMAKE_CXX_FLAGS_RELEASE: '-DNDEBUG'
  })
}

async function runAppleSuite() {
  prepareSources()
  ensureDebianPackages([...LLVM, 'libc++-19-dev'])
  for (const target of ['darwin-arm64', 'darwin-x64']) linkForMac(target)
  compileCpuBackendForIos()
  await runBrittle('node', ['apple'], { ...process.env, THINKCAP_TEST_BUILDS: BUILDS })
}

module.exports = { runAppleSuite }
