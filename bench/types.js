// Each type of weights beside our own speed in Q4_K_M, on a third of SmolLM3 with random weights.
const fs = require('node:fs')
const { compare, interleave, table } = require('./lib/figures')
const { BARE, generate, load } = require('./lib/models')
const { ensureTyped, letters } = require('./lib/shapes')

/** @typedef {import('./lib/random-tensor').TensorType} TensorType */

/** @type {TensorType[]} */
const WITH_FORMATS = ['q4_1', 'q5_0', 'q5_1', 'iq4_nl', 'q2_K', 'q3_K', 'q2_0', 'tq2_0', 'q1_0']
/** @type {TensorType[]} */
const WITH_CODEBOOKS = ['iq1_s', 'iq2_xxs', 'iq2_s', 'iq3_xxs', 'iq3_s']

/** @param {TensorType} type */
async function subjectOf(type) {
  const file = ensureTyped(type, { layers: 12, vocabulary: 32768 })
  const model = await load(file, { ...BARE, reasoning_budget: -1 })
  let scopes = 0 // A new scope has nothing cached.
  const prefill = async (/** @type {number} */ round) =>
    (await generate(model, letters(256, round), { predict: 1 }, { cacheScope: `${++scopes}` }))
      .stats.ppTPS
  const gigabytes = fs.statSync(file).size / 1e9
  const reading = async (/** @type {number} */ seed) =>
    gigabytes * (await generate(model, 'Once', { predict: 25, seed })).stats.TPS
  await prefill(-1)
  return { model, prefill, reading }
}

module.exports = async function types() {
  table('Beside our own speed in Q4_K_M')
  const usual = await subjectOf('q4_K')
  for (const type of [...WITH_FORMATS, ...WITH_CODEBOOKS]) {
    const { model, prefill, reading } = await subjectOf(type)
    const [forPrefill, forReading] = WITH_FORMATS.includes(type) ? ['0.85', '0.85'] : ['0.7', '']
    compare(`${type}, prefill, tokens/s`, await interleave(5, prefill, usual.prefill), forPrefill)
    compare(`${type}, generation, GB/s`, await interleave(7, reading, usual.reading), forReading)
    await model.unload()
  }
  await usual.model.unload()
}
