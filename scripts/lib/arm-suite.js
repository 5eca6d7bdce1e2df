// The linux-arm64 build under qemu-user: the native tests, and the addon in Node.
const path = require('node:path')
const { ensureArmNode } = require('./arm-node')
const { compileFor } = require('./prebuild')
const { stagePackage } = require('./staged-package')
const { runBrittle, runNative } = require('./suites')
const { ensureDebianPackages } = require('./tools')

/**
 * qemu's processors, by the best instructions for dot products that they have. On Linux, ggml uses
 * i8mm only together with SVE, which has 128 bits here as in phones.
 */
const PROCESSORS = { plain: 'cortex-a53', dotprod: 'cortex-a76', i8mm: 'max,sve-max-vq=1,sme=off' }

/** The CPU backend that each must get. */
const VARIANTS = { plain: 'armv8.0_1', dotprod: 'armv8.2_2', i8mm: 'armv8.6_1' }

/** Those that go through many chat templates. In qemu they take many minutes. */
const SLOW_NATIVE_TESTS = 'Sweep*:Families/*:Tokenizers/*'

/** The others start more processes, which qemu-user cannot follow, or take too long in it. */
const INTEGRATION = ['batching', 'budget', 'images', 'response', 'tools'].map(
  (name) => `integration/${name}`
)

/**
 * @param {string} feature A key of PROCESSORS.
 * @param {string} [root] Where the program's libraries are.
 */
function qemuFor(feature, root = '/usr/aarch64-linux-gnu') {
  return ['qemu-aarch64', '-cpu', Object(PROCESSORS)[feature], '-L', root]
}

/**
 * Most tests run only on a Cortex-A76, as in many phones. The other processors get those that
 * depend on the CPU backend.
 * @param {NodeJS.ProcessEnv} models The variables that name the real models.
 */
async function runArmSuite(models) {
  ensureDebianPackages(['qemu-user'])
  const tests = path.join(compileFor('linux-arm64', { THINKCAP_TESTS: 'ON' }), 'native-tests')
  const staged = stagePackage(['linux-arm64'], 'package-arm64')
  const root = ensureArmNode()
  for (const [feature, variant] of Object.entries(VARIANTS)) {
    const isMain = feature === 'dotprod'
    const filter = `--gtest_filter=${isMain ? `-${SLOW_NATIVE_TESTS}` : '*Kernels.*:*Matmul.*'}`
    await runNative(`Testing the native code on ARM (${feature})`, [
      ...qemuFor(feature),
      tests,
      filter
    ])
    await runBrittle(
      'node',
      ['platform', ...(isMain ? INTEGRATION : [])],
      {
        ...process.env,
        ...models,
        THINKCAP_TEST_TIMEOUT: '900000',
        THINKCAP_TEST_PACKAGE: staged,
        THINKCAP_TEST_VARIANT: variant
      },
      [...qemuFor(feature, root), path.join(root, 'usr', 'bin', 'node')]
    )
  }
}

module.exports = { qemuFor, runArmSuite }
