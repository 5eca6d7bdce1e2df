// Raises a process's limit on memory in small steps, from where Node starts until the work has succeeded.
const path = require('node:path')
const { exec } = require('./processes')

const PROGRAM = path.join(__dirname, '../fixtures/programs/near-limit.js')
const MB = 1024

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
    const shell = `ulimit -d ${limit * MB}; exec "$@"`
    const command = ['sh', '-c', shell, 'sh', process.execPath, PROGRAM, ...args]
    const ended = await exec(command, { timeout: 120_000 })
    if (!ended.stdout.startsWith('Started')) continue
    const fault = faultOf(ended)
    if (fault) faults.push(`${limit} MB ${fault}`)
    if (ended.stdout.includes('"error"')) refusals++
    if (ended.stdout.includes('"fits":true')) fitting++
  }
  return { faults, refusals, fitting }
}

module.exports = { sweepMemory }
