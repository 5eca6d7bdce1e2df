// Twelve runs at once beside prefill, which does the same products without the output layer.
const { compare, interleave, table } = require('./lib/figures')
const { BARE, endless, filler, generate, load, reasoners } = require('./lib/models')

const RUNS = 12

module.exports = async function parallel() {
  table('Parallel runs, in tokens per second')
  for (const [type, file] of await reasoners()) {
    const model = await load(file, { ...BARE, parallel: RUNS, ctx_size: RUNS * 512 })
    const params = { predict: 17, logit_bias: await endless(model) }
    const together = async () => {
      const runs = Array.from({ length: RUNS }, () => generate(model, 'Once', params))
      return (await Promise.all(runs)).reduce((sum, { stats }) => sum + stats.TPS, 0)
    }
    const prefill = async (/** @type {number} */ round) =>
      (await generate(model, await filler(model, 256, round), { predict: 1 })).stats.ppTPS
    compare(
      `${type}, twelve runs beside prefill`,
      await interleave(5, together, prefill),
      '0.85 or more'
    )
    await model.unload()
  }
}
