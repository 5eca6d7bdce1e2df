// A prompt of 8,192 tokens, and generation at its end. llama-bench takes minutes for each round.
const { ensureReasoner } = require('../scripts/models/catalog')
const { compare, median, table } = require('./lib/figures')
const { generationSpeeds, prefillSpeeds, subjectOf } = require('./lib/speeds')

const TOKENS = 8192

module.exports = async function long() {
  table('SmolLM3 in Q4_K_M at 8,192 tokens, in tokens per second')
  const subject = await subjectOf(await ensureReasoner('smollm3', 'Q4_K_M'), { ctx_size: 8448 })
  const [short = []] = await prefillSpeeds(subject)
  const [ours = [], theirs = []] = await prefillSpeeds(subject, TOKENS, 1)
  compare('Prefill, beside llama-bench', [ours, theirs], '3')
  compare('Prefill, beside our own of 256', [ours, [median(short)]], 'or 0.6')
  const [deep = [], upstream = [], limit = []] = await generationSpeeds(subject, TOKENS)
  compare('Generation, beside llama-bench', [deep, upstream], '')
  compare('Generation, beside the limit', [deep, limit], '0.8')
  await subject.model.unload()
}
