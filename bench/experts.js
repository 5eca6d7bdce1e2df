// A real mixture of small experts: Granite 3.1 1B-A400M.
const { ensureMixture } = require('../scripts/models/catalog')
const { compare, table } = require('./lib/figures')
const { generationSpeeds, prefillSpeeds, subjectOf } = require('./lib/speeds')

module.exports = async function experts() {
  table("Granite's experts in Q4_K_M, in tokens per second")
  const subject = await subjectOf(await ensureMixture())
  compare('Prefill, beside llama-bench', await prefillSpeeds(subject, 256, 11), '3.2')
  const [ours = [], theirs = [], limit = []] = await generationSpeeds(subject, 0)
  compare('Generation, beside llama-bench', [ours, theirs], '')
  compare('Generation, beside the limit', [ours, limit], '')
  await subject.model.unload()
}
