// A run's text does not depend on how its tokens were batched.
const test = require('brittle')
const { randomModel } = require('../fixtures/models')
const { EXACT, ask, load } = require('../helpers')

const PROMPTS = [
  'One and the same start',
  `One and the same start, and ${'z'.repeat(40)}`,
  'SOMETHING ELSE, 1234567890'
]
const config = {
  ...EXACT,
  predict: 16,

  reasoning_budget: 0,
  speculative: 'off'
}

for (const architecture of ['plamo2', 'cogvlm', 'gemma4', 'qwen35', 'lfm2moe', 'gpt-oss']) {
  test(`${architecture} writes the same in parallel, and from a reused prefix`, async (t) => {
    const textsOn = async (more) => {
      const model = await load(t, randomModel(architecture), { ...config, ...more })
      const results = await Promise.all([...PROMPTS, ...PROMPTS].map((each) => ask(model, each)))
      return results.map(({ text }) => text)
    }
    const expected = await textsOn({ ubatch_size: 2 })
    t.is(new Set(expected).size, PROMPTS.length)
    t.alike(await textsOn({}), expected)
    t.alike(await textsOn({ parallel: 3 }), expected)
  })
}
