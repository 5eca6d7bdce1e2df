// The portable linux-x64 binaries on the oldest glibc and the oldest Bare that they support.
const fs = require('node:fs')
const path = require('node:path')
const { node22Prefix } = require('./conda')
const { cacheFolder } = require('./folders')
const { capture } = require('./shell')
const { runBrittle } = require('./suites')
const { oldGlibcPrefix } = require('./toolchains')

/** react-native-bare-kit embeds 1.29.4. This is the next release. */
const OLD_BARE = '1.29.5'

function oldBare() {
  const prefix = path.join(cacheFolder(), `bare-${OLD_BARE}`)
  const program = path.join(prefix, 'node_modules', 'bare-runtime-linux-x64', 'bin', 'bare')
  if (!fs.existsSync(program))
    capture('npm', ['install', '--prefix', prefix, `bare-runtime-linux-x64@${OLD_BARE}`])
  fs.chmodSync(program, 0o755) // It is packed without the permission.
  return program
}

/** The command that starts Node through the loader of glibc 2.28, with that release's libraries. */
function nodeOnOldGlibc() {
  const glibc = path.join(oldGlibcPrefix(), 'x86_64-conda-linux-gnu', 'sysroot', 'lib64')
  const node = node22Prefix()
  const libraries = [glibc, path.join(node, 'lib')].join(':')
  const loader = path.join(glibc, 'ld-linux-x86-64.so.2')
  return [loader, '--library-path', libraries, path.join(node, 'bin', 'node')]
}

/**
 * @param {string} staged The package with portable binaries.
 * @param {NodeJS.ProcessEnv} models The variables that name the real models.
 */
async function runOldRuntimeSuites(staged, models) {
  const env = { ...process.env, ...models, THINKCAP_TEST_PACKAGE: staged }
  await runBrittle('node', ['platform'], { ...env, THINKCAP_TEST_GLIBC: '2.28' }, nodeOnOldGlibc())
  await runBrittle('bare', ['unit'], process.env, oldBare()) // These use dist/, and no binary.
  await runBrittle('bare', ['integration'], env, oldBare())
}

module.exports = { runOldRuntimeSuites }
