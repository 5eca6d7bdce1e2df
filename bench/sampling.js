// What it costs to sample from the whole vocabulary.
const { ensureSmolLm3 } = require('../scripts/models/catalog')
const { compare, interleave, table } = require('./lib/figures')
const { BARE, endless, generate, load } = require('./lib/models')

module.exports = async function sampling() {
  table('Sampling, in tokens per second')
  const model = await load(await ensureSmolLm3('Q4_K_M'), BARE)
  const logit_bias = await endless(model)
  const variants = [{ top_k: 40 }, { top_k: 0 }, { top_k: 0, top_p: 1, min_p: 0 }]
  const [usual = [], unlimited = [], unfiltered = []] = await interleave(
    15,
    ...variants.map((params) => async () => {
      return (await generate(model, 'Once', { ...params, predict: 9, logit_bias })).stats.TPS
    })
  )
  compare('top_k 0 beside 40', [unlimited, usual], '0.98 or more')
  compare('No filter at all beside top_k 40', [unfiltered, usual], '')
  await model.unload()
}
