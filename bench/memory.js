// Peak resident memory, beside the file's size and llama-bench's, and what stays after `unload`. Linux only.
const fs = require('node:fs')
const { spawn } = require('node:child_process')
const { setTimeout: sleep } = require('node:timers/promises')
const { ROOT } = require('../scripts/lib/shell')
const { compare, table } = require('./lib/figures')
const { footprintOf } = require('./lib/footprint')
const { reasoners } = require('./lib/models')
const { peakMemoryOf } = require('./lib/peers')
const { toolPath } = require('./lib/upstream')

const TOKENS = 64

/**
 * In MB.
 * @param {string} program
 * @param {string[]} args
 */
async function peakOf(program, args) {
  const child = spawn(program, args, { cwd: ROOT, stdio: 'ignore' })
  let peak = 0
  while (child.exitCode === null) {
    peak = peakMemoryOf(Number(child.pid)) || peak
    await sleep(10)
  }
  if (child.exitCode !== 0) throw new Error(`${program} failed`)
  return peak
}

module.exports = async function memory() {
  if (process.platform !== 'linux') return console.log('\nMemory is measured only on Linux.')
  table('Resident memory, in MB')
  for (const [type, file] of await reasoners()) {
    const { idle, peak, unloaded } = footprintOf(file, TOKENS)
    const flags = `-fa 1 -p 0 -n ${TOKENS} -r 1`.split(' ')
    const theirs = await peakOf(toolPath('llama-bench'), ['-m', file, ...flags])
    const size = fs.statSync(file).size / 1e6
    compare(`${type}, the peak beside the file`, [[peak], [size]], '1.2 or less')
    compare(`${type}, the peak beside llama-bench's`, [[peak], [theirs]], '')
    compare(`${type}, after unloading beside before loading`, [[unloaded], [idle]], '')
  }
}
