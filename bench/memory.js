// Peak resident memory, beside the file's size and llama-bench's, and what stays after `unload`. Linux only.
const fs = require('node:fs')
const { execFileSync, spawn } = require('node:child_process')
const { setTimeout: sleep } = require('node:timers/promises')
const { ROOT } = require('../scripts/lib/shell')
const { compare, table } = require('./lib/figures')
const { reasoners } = require('./lib/models')
const { peakMemoryOf } = require('./lib/peers')
const { toolPath } = require('./lib/upstream')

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

const PROGRAM = `const model = new (require('./'))({ files: { model: process.argv[1] }, config: { device: 'cpu' } })
model.load().then(() => model.run('Once', { generationParams: { predict: 64 } })).then((response) => response.await())`

const UNLOADING = `${PROGRAM}.then(() => model.unload()).then(() => console.log(process.memoryUsage.rss()))`
const IDLE = `require('./'); console.log(process.memoryUsage.rss())`

/**
 * In MB.
 * @param {string} program
 * @param {string} file
 */
const memoryAfter = (program, file) =>
  Number(execFileSync(process.execPath, ['-e', program, file], { cwd: ROOT })) / 1e6

module.exports = async function memory() {
  if (process.platform !== 'linux') return console.log('\nMemory is measured only on Linux.')
  table('Resident memory, in MB')
  for (const [type, file] of await reasoners()) {
    const ours = await peakOf(process.execPath, ['-e', PROGRAM, file])
    const flags = '-fa 1 -p 0 -n 64 -r 1'.split(' ')
    const theirs = await peakOf(toolPath('llama-bench'), ['-m', file, ...flags])
    const size = fs.statSync(file).size / 1e6
    compare(`${type}, the peak beside the file`, [[ours], [size]], '1.2 or less')
    compare(`${type}, the peak beside llama-bench's`, [[ours], [theirs]], '')
    const [unloaded, idle] = [memoryAfter(UNLOADING, file), memoryAfter(IDLE, file)]
    compare(`${type}, after unloading beside before loading`, [[unloaded], [idle]], '')
  }
}
