// ggml computes one token of these types, and our kernel several, so a draft changes the rounding.
const test = require('brittle')
const { ensureTyped } = require('../../bench/lib/shapes')
const { ask, load } = require('../helpers')

test('a seeded run on IQ3_S drafts the same each time, also if its first step has a draft', async (t) => {
  const file = ensureTyped('iq3_s', { layers: 2, width: 512, hidden: 512, vocabulary: 1024 })
  const config = { chat_template: '{{ messages[-1].content }}', reasoning_budget: -1 }
  const model = await load(t, file, { ...config, predict: 120, temp: 1, seed: 1 })
  const draftsOf = async (prompt, logit_bias) => {
    const { stats } = await ask(model, prompt, { logit_bias })
    return [stats.draftTokens, stats.acceptedDraftTokens]
  }
  await draftsOf('a'.repeat(40), { a: 100 })
  const first = await draftsOf('ab', { a: 100, b: 100, c: 100 })
  t.ok(first[0] > 0)
  t.alike(await draftsOf('ab', { a: 100, b: 100, c: 100 }), first)
})
