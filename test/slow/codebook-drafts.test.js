// ggml computes one token of these types, and our kernel several, so a draft changes the rounding.
const test = require('brittle')
const { ensureTyped } = require('../../bench/lib/shapes')
const { ask, load } = require('../helpers')

// Each token is an a or a b, by chance.
const COIN = { logit_bias: { a: 100, b: 100 }, top_k: 2, top_p: 1, min_p: 0, temp: 100 }

test('a seeded run on IQ3_S drafts the same each time, also if its first step has a draft', async (t) => {
  const file = ensureTyped('iq3_s', { layers: 2, width: 512, hidden: 512, vocabulary: 1024 })
  const config = { chat_template: '{{ messages[-1].content }}', reasoning_budget: -1 }
  const model = await load(t, file, { ...config, ...COIN, predict: 120, seed: 2 })
  const drafts = async () => {
    const { stats } = await ask(model, 'a'.repeat(40))
    return [stats.draftTokens, stats.acceptedDraftTokens]
  }
  const first = await drafts()
  t.ok(first[0] > 0)
  t.alike(await drafts(), first)
})
