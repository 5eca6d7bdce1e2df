// The Windows binaries, cross-compiled, in Windows' Node under wine.
const fs = require('node:fs')
const path = require('node:path')
const { condaPrefix } = require('./conda')
const { cacheFolder, temporaryFolder } = require('./folders')
const { VULKAN_PACKAGES, vulkanEnvironment } = require('./gpu-suites')
const { capture } = require('./shell')
const { stagePackage } = require('./staged-package')
const { runBrittle } = require('./suites')
const { ensureDebianPackages } = require('./tools')

/** Runs a program under wine. Its first argument is a file for the output. */
const WINE = `
  wineserver --wait # Or the last run's display would be used.
  wine "$@" < /dev/null > "$0" 2>&1 # Node cannot write to one of Linux's pipes.
  cat "$0"
  grep --quiet '^# ok' "$0" # A crash can exit with 0.
`

/** @param {NodeJS.ProcessEnv} models The variables that name the real models. */
async function runWindowsSuite(models) {
  ensureDebianPackages(['wine', 'wine64', 'xvfb', 'xauth', ...VULKAN_PACKAGES])
  // The package is in a folder whose name is not ASCII, and the host is not called node.exe.
  const staged = stagePackage(['win32-x64'], 'José')
  const host = path.join(temporaryFolder(), 'app.exe')
  fs.copyFileSync(
    path.join(condaPrefix('node-win-64', ['nodejs=22.22.2'], 'win-64'), 'node.exe'),
    host
  )

  const env = {
    ...process.env,
    ...models,
    THINKCAP_TEST_PACKAGE: staged,
    THINKCAP_TEST_TIMEOUT: '300000',
    WINEPREFIX: path.join(cacheFolder(), 'wine'),
    WINEDEBUG: '-all',
    LC_ALL: 'C.UTF-8'
  }
  capture('wine', ['winecfg', '-v', 'win10'], { env })
  const node = ['sh', '-c', WINE, `${host}.log`, host]
  await runBrittle('node', ['integration', 'platform'], env, node)
  // wine has Vulkan only with a display.
  const withDisplay = ['xvfb-run', '--auto-servernum', ...node]
  await runBrittle('node', ['gpu/backend'], { ...env, ...vulkanEnvironment(1) }, withDisplay)
}

module.exports = { runWindowsSuite }
