// npm runs this when it installs the package from git, where there are no binaries yet.
const fs = require('node:fs')
const { ADDON, compileTypeScript } = require('./lib/build')
const { main, run } = require('./lib/shell')

/**
 * npm hides what this script prints, and a silent build of several minutes looks like a hang. So
 * the build writes to the user's terminal, if there is one.
 */
function visibleOutput() {
  try {
    return fs.openSync(process.platform === 'win32' ? '\\\\.\\CONOUT$' : '/dev/tty', 'w')
  } catch {
    return process.stderr.fd
  }
}

main(() => {
  if (fs.existsSync(ADDON)) return compileTypeScript()
  const output = visibleOutput()
  run(process.execPath, ['scripts/build.js'], { stdio: ['ignore', output, output] })
})
