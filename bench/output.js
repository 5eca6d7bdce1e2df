// What the output layer's shortlist gains, with drafts on. A bias of 0 makes a run read all rows.
const { compare, interleave, table } = require('./lib/figures')
const { BARE, generate, load } = require('./lib/models')
const { ensureShape } = require('./lib/shapes')

// Random weights find all tokens about as likely, so the default sampler gets a list of 3% of them.
// A trained model has favourites. This sampler makes the list as short as a trained model's.
const AS_IF_TRAINED = { min_p: 0.9 }

/**
 * @param {string} name
 * @param {string} file
 * @param {import('..').GenerationParams} sampling
 */
async function measure(name, file, sampling) {
  const model = await load(file, { ...BARE, reasoning_budget: -1, speculative: undefined })
  let scopes = 0 // A new scope has no earlier reply to draft from.
  /** @type {(more: import('..').GenerationParams) => (seed: number) => Promise<number>} */
  const speedWith = (more) => async (seed) => {
    const params = { ...sampling, ...more, seed, predict: 32 }
    return (await generate(model, `Day ${seed} was`, params, { cacheScope: `${++scopes}` })).stats
      .TPS
  }
  compare(
    name,
    await interleave(15, speedWith({}), speedWith({ logit_bias: [[0, 0]] })),
    '1.25, 1.12'
  )
  await model.unload()
}

/** @param {string} smallModel */
module.exports = async function output(smallModel) {
  table('With a shortlist beside without, in tokens per second')
  for (const name of ['qwen3.5-0.8b', 'qwen3-0.6b']) {
    await measure(name, ensureShape(name), {})
    await measure(`${name}, as if trained`, ensureShape(name), AS_IF_TRAINED)
  }
  await measure('SmolLM2', smallModel, {})
}
