// `npm run phone` with stand-ins for the NDK and Xcode, against React Native's real libraries.
const { runBrittle } = require('./suites')
const { LLVM } = require('./toolchains')
const { ensureDebianPackages } = require('./tools')

async function runPhoneSuite() {
  ensureDebianPackages(['g++-aarch64-linux-gnu', 'python3', ...LLVM])
  await runBrittle('node', ['phone'])
}

module.exports = { runPhoneSuite }
