// A step of several tokens, beside the longer of a step of one and that many tokens of a prompt.
const { compare, interleave, table } = require('./lib/figures')
const { BARE, endless, filler, generate, load, reasoners } = require('./lib/models')

const COUNTS = [1, 2, 3, 4, 6, 8]

module.exports = async function steps() {
  table('Milliseconds for a step with a token of each of several runs')
  for (const [type, file] of await reasoners()) {
    const model = await load(file, { ...BARE, parallel: 8, ctx_size: 4096 })
    const params = { predict: 11, logit_bias: await endless(model) }
    const stepOf = (/** @type {number} */ count) => async () => {
      const runs = Array.from({ length: count }, () => generate(model, 'Once', params))
      return 1000 / Math.max(...(await Promise.all(runs)).map(({ stats }) => stats.TPS))
    }
    const promptToken = async (/** @type {number} */ round) =>
      1000 / (await generate(model, await filler(model, 128, round), { predict: 1 })).stats.ppTPS
    const [inPrompt = [], ...rounds] = await interleave(5, promptToken, ...COUNTS.map(stepOf))
    for (const [index, count] of COUNTS.entries()) {
      const bound = inPrompt.map((time, round) =>
        Math.max(count * time, Number(rounds[0]?.[round]))
      )
      if (count > 1)
        compare(`${type}, ${count} tokens`, [rounds[index] ?? [], bound], '1.25 or less')
    }
    await model.unload()
  }
}
