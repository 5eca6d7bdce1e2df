// The shapes of hybrids and mixtures of experts, beside llama-bench and the limit that memory sets.
const fs = require('node:fs')
const { nativeTool } = require('../scripts/lib/build')
const { capture } = require('../scripts/lib/shell')
const { compare, interleave, table } = require('./lib/figures')
const { footprintOf } = require('./lib/footprint')
const { BARE, generate, load } = require('./lib/models')
const { bytesForAToken, ensureShape, ensureShapes, letters } = require('./lib/shapes')
const { llamaBench } = require('./lib/upstream')

const ROUNDS = 7
const TOKENS = 12
const PREFILL_ROUNDS = 3
const PROMPT_TOKENS = 256

/**
 * @param {string} name
 * @param {string} file
 */
async function measure(name, file) {
  const model = await load(file, { ...BARE, reasoning_budget: -1 })
  const work = { file, threads: model.info?.threads ?? 1 }
  const bytes = await bytesForAToken(file)
  const bandwidth = nativeTool('bandwidth')
  const writing = await llamaBench({ ...work, tokens: TOKENS, rounds: ROUNDS })
  const [ours = [], theirs = [], limit = []] = await interleave(
    ROUNDS,
    async (seed) => (await generate(model, 'Once', { predict: TOKENS + 1, seed })).stats.TPS,
    writing.next,
    async () => Number(capture(bandwidth, [`${work.threads}`])) / bytes
  )
  writing.stop()
  compare(`${name}, generation`, [ours, theirs], '1.3')
  compare(`${name}, beside the limit`, [ours, limit], 'or 0.9')

  const reading = await llamaBench({
    ...work,
    tokens: PROMPT_TOKENS,
    rounds: PREFILL_ROUNDS,
    isPrompt: true
  })
  const prefill = async (/** @type {number} */ round) =>
    (await generate(model, letters(PROMPT_TOKENS, round), { predict: 1 })).stats.ppTPS
  await prefill(-1)
  compare(`${name}, prefill`, await interleave(PREFILL_ROUNDS, prefill, reading.next), '1.8')
  reading.stop()
  await model.unload()
  compare(
    `${name}, peak MB beside the file`,
    [[footprintOf(file, 16).peak], [fs.statSync(file).size / 1e6]],
    '1.25 or less'
  )
}

/**
 * Random weights cannot copy, so a bias has them repeat one token. Every draft is then right, as in
 * a copy.
 * @param {string} name
 * @param {string} file
 */
async function measureDrafts(name, file) {
  const config = { ...BARE, reasoning_budget: -1, predict: 32 }
  const models = [await load(file, { ...config, speculative: undefined }), await load(file, config)]
  const speeds = (/** @type {(round: number) => import('..').GenerationParams} */ paramsOf) =>
    interleave(
      9,
      ...models.map(
        (model) => async (/** @type {number} */ round) =>
          (await generate(model, 'Once', paramsOf(round))).stats.TPS
      )
    )
  compare(
    `${name}, a copy, beside no drafts`,
    await speeds(() => ({ logit_bias: { a: 100 } })),
    '1.8'
  )
  compare(`${name}, noise, beside no drafts`, await speeds((seed) => ({ seed, temp: 2 })), '0.98')
  for (const model of models) await model.unload()
}

module.exports = async function architectures() {
  table('Shapes with random weights, in tokens per second')
  const files = ensureShapes()
  for (const [name, file] of Object.entries(files)) await measure(name, file)
  for (const name of /** @type {const} */ (['qwen3.5-0.8b', 'lfm2.5-1.2b', 'qwen3.5-0.8b-mtp'])) {
    await measureDrafts(name, ensureShape(name))
  }
}
