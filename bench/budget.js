// What a budget costs while it does not bind.
const { THINKING_TEMPLATE } = require('../scripts/models/catalog')
const { compare, interleave, table } = require('./lib/figures')
const { endless, load } = require('./lib/models')

const TOKENS = 400

/**
 * On the small model, where a step is so short that any cost of the budget shows most.
 * @param {string} smallModel
 */
module.exports = async function budget(smallModel) {
  table('Budgets, in tokens per second')
  const model = await load(smallModel, { chat_template: THINKING_TEMPLATE, seed: 1, temp: 1 })
  const logit_bias = await endless(model)
  // A cancel ends each run, as `predict` would close the block.
  const think = (/** @type {number | { max: number }} */ reasoning_budget) => async () => {
    const response = await model.run('Once', { generationParams: { reasoning_budget, logit_bias } })
    let chunks = 0
    for await (const _ of response) if (++chunks > TOKENS) break
    const { stats } = await response.result()
    if (stats.reasoningTokens < TOKENS - 10) throw new Error('The thought ended early.')
    return stats.TPS
  }
  const [cap = [], none = [], auto = []] = await interleave(
    9,
    ...[100_000, -1, { max: 100_000 }].map(think)
  )
  compare(`A cap beside none, over ${TOKENS} tokens`, [cap, none], '0.99 or more')
  compare(`'auto' beside none, over ${TOKENS} tokens`, [auto, none], '0.99 or more')
  await model.unload()
}
