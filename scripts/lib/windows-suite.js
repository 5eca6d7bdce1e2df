// The Windows binaries, cross-compiled, in Windows' Node under wine.
const fs = require('node:fs')
const path = require('node:path')
const { condaPrefix } = require('./conda')
const { cacheFolder, temporaryFolder } = require('./folders')
const { capture } = require('./shell')
const { stagePackage } = require('./staged-package')
const { runBrittle } = require('./suites')
const { ensureDebianPackages } = require('./tools')

/** @param {NodeJS.ProcessEnv} models The variables that name the real models. */
async function runWindowsSuite(models) {
  ensureDebianPackages(['wine', 'wine64'])
  // The package is in a folder whose name is not ASCII, and the host is not called node.exe.
  const staged = await stagePackage('win32-x64', 'José')
  const host = path.join(temporaryFolder(), 'app.exe')
  fs.copyFileSync(
    path.join(condaPrefix('node-win-64', ['nodejs=22.22.2'], 'win-64'), 'node.exe'),
    host
  )

  const env = {
    ...process.env,
    ...models,
    THINKCAP_TEST_PACKAGE: staged,
    WINEPREFIX: path.join(cacheFolder(), 'wine'),
    WINEDEBUG: '-all',
    LC_ALL: 'C.UTF-8'
  }
  capture('wine', ['winecfg', '-v', 'win10'], { env })
  // Under wine, Node cannot write to one of Linux's pipes, so its output goes by way of a file.
  // A crash there can exit with 0, so success is told by the last line of the output.
  const script = 'wine "$@" < /dev/null > "$0" 2>&1; cat "$0"; grep --quiet "^# ok" "$0"'
  await runBrittle('node', ['integration', 'platform'], env, [
    'sh',
    '-c',
    script,
    `${host}.log`,
    host
  ])
}

module.exports = { runWindowsSuite }
