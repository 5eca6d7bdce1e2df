// The native tests, cross-built for linux-arm64 and run under qemu-user.
const fs = require('node:fs')
const path = require('node:path')
const { compileFor } = require('./prebuild')
const { SetupError } = require('./shell')
const { runNative } = require('./suites')
const { has } = require('./tools')

const GOOGLETEST = '/usr/src/googletest'

/**
 * qemu's processors, by the best instructions for dot products that they have. On Linux, ggml uses
 * i8mm only together with SVE, which has 128 bits here as in phones.
 */
const PROCESSORS = { plain: 'cortex-a53', dotprod: 'cortex-a76', i8mm: 'max,sve-max-vq=1,sme=off' }

/** @param {string} feature A key of PROCESSORS. */
function qemuFor(feature) {
  return ['qemu-aarch64', '-cpu', Object(PROCESSORS)[feature], '-L', '/usr/aarch64-linux-gnu']
}

/**
 * Returns the build's folder.
 * @param {string[]} [targets]
 */
function compileForArm(targets) {
  if (!has('aarch64-linux-gnu-g++') || !has('qemu-aarch64') || !fs.existsSync(GOOGLETEST)) {
    throw new SetupError(
      'The ARM tests need: sudo apt install g++-aarch64-linux-gnu qemu-user googletest'
    )
  }
  const settings = { THINKCAP_TESTS: 'ON', THINKCAP_GTEST_SOURCE: GOOGLETEST }
  return compileFor('linux-arm64', settings, targets)
}

/** All tests on a Cortex-A76, as in many phones, and those of the kernels on the others too. */
async function runArmSuite() {
  const tests = path.join(compileForArm(), 'native-tests')
  for (const feature of Object.keys(PROCESSORS)) {
    const filter = feature === 'dotprod' ? '*' : 'Kernels.*:Matmul.*'
    const command = [...qemuFor(feature), tests, `--gtest_filter=${filter}`]
    await runNative(`Testing the native code on ARM (${feature})`, command)
  }
}

module.exports = { PROCESSORS, compileForArm, qemuFor, runArmSuite }
