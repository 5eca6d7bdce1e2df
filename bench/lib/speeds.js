// Generation and prefill through `model.run`, beside llama-bench and the limit that memory sets.
const { nativeTool } = require('../../scripts/lib/build')
const { capture } = require('../../scripts/lib/shell')
const { interleave } = require('./figures')
const { BARE, cacheBytesPerToken, endless, filler, generate, load } = require('./models')
const { bytesForAToken } = require('./shapes')
const { llamaBench } = require('./upstream')

const ROUNDS = 15
const TOKENS = 12

/** @typedef {{ model: import('../..'), file: string, threads: number }} Subject */

/**
 * Tokens per second, round by round: ours, llama-bench's, and the limit, which is how often the
 * threads could read the weights and the cache.
 * @param {Subject} subject
 * @param {number} depth
 */
async function generationSpeeds({ model, file, threads }, depth) {
  const prompt = depth > 0 ? await filler(model, depth, 'A') : 'Once'
  const params = { predict: TOKENS + 1, logit_bias: await endless(model) }
  const bytes = (await bytesForAToken(file)) + depth * (await cacheBytesPerToken(file))
  const bandwidth = nativeTool('bandwidth')

  await generate(model, prompt, params)
  const upstream = await llamaBench({ file, threads, tokens: TOKENS, depth, rounds: ROUNDS })
  const rounds = await interleave(
    ROUNDS,
    async () => (await generate(model, prompt, params)).stats.TPS,
    upstream.next,
    async () => Number(capture(bandwidth, [`${threads}`])) / bytes
  )
  upstream.stop()
  return rounds
}

/**
 * Tokens per second, round by round: ours, and llama-bench's.
 * @param {Subject} subject
 */
async function prefillSpeeds({ model, file, threads }, tokens = 256, count = 5) {
  const work = { file, threads, tokens, rounds: count, isPrompt: true }
  const upstream = await llamaBench(work)
  const ours = async (/** @type {number} */ round) =>
    (await generate(model, await filler(model, tokens, round), { predict: 1 })).stats.ppTPS
  const rounds = await interleave(count, ours, upstream.next)
  upstream.stop()
  return rounds
}

/**
 * @param {string} file
 * @param {import('../..').Config} [config]
 * @returns {Promise<Subject>}
 */
async function subjectOf(file, config) {
  const model = await load(file, { ...BARE, ...config })
  return { model, file, threads: model.info?.threads ?? 1 }
}

module.exports = { generationSpeeds, prefillSpeeds, subjectOf }
