// What the soak's groups run and measure, and how they report it.
const fs = require('node:fs')
const path = require('node:path')
const { setTimeout: sleep } = require('node:timers/promises')
const { ROOT } = require('../../scripts/lib/shell')

/** @param {string} name One of the programs that the tests start too. */
const programOf = (name) => path.join(ROOT, 'test/fixtures/programs', `${name}.js`)

/** Once garbage is collected. Memory is in MB. */
async function usage() {
  for (let round = 0; round < 3; round++) {
    globalThis.gc?.()
    await sleep(20)
  }
  const [threads = 0, descriptors = 0] = ['task', 'fd'].map(
    (name) => fs.readdirSync(`/proc/self/${name}`).length
  )
  return { memory: process.memoryUsage.rss() / 1e6, threads, descriptors }
}

/**
 * @param {boolean} isGood
 * @param {string} line
 */
function report(isGood, line) {
  console.log(`${isGood ? 'ok    ' : 'FAILED'} ${line}`)
  if (!isGood) process.exitCode = 1
}

/**
 * Compares the process after a fifth of the rounds and after all.
 * @param {string} work
 * @param {number} rounds
 * @param {(round: number) => Promise<unknown>} action
 */
async function reportGrowth(work, rounds, action) {
  for (let round = 0; round < rounds / 5; round++) await action(round)
  const early = await usage()
  for (let round = rounds / 5; round < rounds; round++) await action(round)
  const late = await usage()
  const isFlat = late.memory < 1.05 * early.memory
  report(
    isFlat && late.threads <= early.threads && late.descriptors <= early.descriptors,
    `${work}: ${early.memory.toFixed(1)} to ${late.memory.toFixed(1)} MB, ${early.threads} to ${late.threads} threads, ${early.descriptors} to ${late.descriptors} descriptors`
  )
}

module.exports = { programOf, report, reportGrowth, usage }
