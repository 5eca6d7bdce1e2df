// CMake and Ninja come from npm, so that a machine needs neither.
const fs = require('node:fs')
const path = require('node:path')

/** Puts both programs first on the PATH of this process and its children. npm must have installed them. */
function useCmake() {
  for (const name of ['ninja', 'cmake']) {
    const program = String(require(`${name}-runtime`)())
    const folder = path.dirname(program)
    if (process.env.PATH?.split(path.delimiter).includes(folder)) continue
    fs.chmodSync(program, 0o755) // The program is packed without the permission to run.
    process.env.PATH = `${folder}${path.delimiter}${process.env.PATH}`
  }
}

module.exports = { useCmake }
