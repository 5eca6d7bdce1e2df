// Raises a process's limit on memory in small steps, from where Node starts until the work has succeeded.
const path = require('node:path')
const { exec } = require('./processes')

const PROGRAM = path.join(__dirname, '../fixtures/programs/near-limit.js')
const MB = 1024

function runUnder(megabytes, args) {
  const shell = `ulimit -d ${Math.round(megabytes * MB)}; exec "$@"`
  return exec(['sh', '-c', shell, 'sh', process.execPath, PROGRAM, ...args], { timeout: 120_000 })
}

function faultOf({ stdout, stderr, code }) {
  if (code !== 0) return `ended with ${code}: ${stderr.trim().slice(0, 200)}`
  const { fits, error } = JSON.parse(stdout.split('\n').at(-1))
  if (!error) return undefined
  if (fits) return `failed where it fits: ${error.message}`
  const isOfMemory = error.reason === 'out-of-memory' || /memory/i.test(error.message)
  const isNamed = error.name === 'LlmError' && isOfMemory && !/damaged/.test(error.message)
  return isNamed ? undefined : `is not named a lack of memory: ${error.message}`
}

/** `args` are those of near-limit.js. It goes on until `inspect` has said twice that the work fits. */
async function sweepMemory(args, { from, step }) {
  const faults = []
  let [refusals, fitting] = [0, 0]
  for (let limit = from; fitting < 2 && limit < 2000; limit += step) {
    const ended = await runUnder(limit, args)
    if (!ended.stdout.startsWith('Started')) continue
    const fault = faultOf(ended)
    if (fault) faults.push(`${limit} MB ${fault}`)
    if (ended.stdout.includes('"error"')) refusals++
    if (ended.stdout.includes('"fits":true')) fitting++
  }
  return { faults, refusals, fitting }
}

// Tries the limits that lie closest to the lowest one under which the model loads. A load that took
// the last bytes would leave none for reporting an error.
async function sweepEdgeOfLoad(args, count) {
  let [tooLow, enough] = [100, 2000]
  while (enough - tooLow > 0.25) {
    const middle = (tooLow + enough) / 2
    const { stdout, code } = await runUnder(middle, args)
    if (code === 0 && !stdout.includes('MODEL_LOAD_FAILED')) enough = middle
    else tooLow = middle
  }
  const faults = []
  for (let index = 0; index < count; index++) {
    const limit = tooLow - 0.5 + index / count
    const fault = faultOf(await runUnder(limit, args))
    if (fault) faults.push(`${limit} MB ${fault}`)
  }
  return faults
}

module.exports = { sweepEdgeOfLoad, sweepMemory }
