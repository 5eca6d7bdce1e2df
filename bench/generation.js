// Generation and prefill through `model.run`, beside llama-bench and the limit that memory sets.
const fs = require('node:fs')
const path = require('node:path')
const { nativeTool } = require('../scripts/lib/build')
const { ROOT, capture } = require('../scripts/lib/shell')
const { barChart } = require('./lib/chart')
const { compare, interleave, median, table } = require('./lib/figures')
const {
  BARE,
  cacheBytesPerToken,
  endless,
  filler,
  generate,
  load,
  reasoners
} = require('./lib/models')
const { llamaBench } = require('./lib/upstream')

const ROUNDS = 15
const TOKENS = 12
const PREFILL_ROUNDS = 5
const PROMPT_TOKENS = 256

/** @typedef {{ model: import('..'), file: string, threads: number }} Subject */

/**
 * Tokens per second, round by round: ours, llama-bench's, and the limit, which is how often the
 * threads could read the weights and the cache.
 * @param {Subject} subject
 * @param {number} depth
 */
async function generationSpeeds({ model, file, threads }, depth) {
  const prompt = depth > 0 ? await filler(model, depth, 'A') : 'Once'
  const params = { predict: TOKENS + 1, logit_bias: await endless(model) }
  const bytes = fs.statSync(file).size + depth * (await cacheBytesPerToken(file))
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

/** @param {Subject} subject */
async function prefillSpeeds({ model, file, threads }) {
  const work = { file, threads, tokens: PROMPT_TOKENS, rounds: PREFILL_ROUNDS, isPrompt: true }
  const upstream = await llamaBench(work)
  const ours = async (/** @type {number} */ round) =>
    (await generate(model, await filler(model, PROMPT_TOKENS, round), { predict: 1 })).stats.ppTPS
  const rounds = await interleave(PREFILL_ROUNDS, ours, upstream.next)
  upstream.stop()
  return rounds
}

module.exports = async function generation() {
  table('Beside llama-bench, in tokens per second')
  /** @type {[string, number[]][]} */
  const groups = []
  for (const [type, file] of await reasoners()) {
    const model = await load(file, BARE)
    const subject = { model, file, threads: model.info?.threads ?? 1 }
    const isDefault = type === 'Q4_K_M'
    for (const depth of isDefault ? [0, 2048] : [0]) {
      const rounds = await generationSpeeds(subject, depth)
      const [ours = [], , limit = []] = rounds
      const work = `${type} generation${depth > 0 ? ', 2,048 deep' : ''}`
      compare(work, rounds, `${depth > 0 ? 1.6 : isDefault ? 1.45 : 1.55} or more`)
      compare(`${work}, beside the limit`, [ours, limit], '')
      groups.push([work, rounds.map(median)])
    }
    compare(`${type} prefill`, await prefillSpeeds(subject), '1.8 or more')
    await model.unload()
  }
  fs.writeFileSync(
    path.join(ROOT, 'docs', 'generation.svg'),
    barChart(
      'SmolLM3-3B, tokens per second',
      ['thinkcap', 'llama-bench', 'Bandwidth limit'],
      groups
    )
  )
}
