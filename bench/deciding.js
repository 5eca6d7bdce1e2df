// What the question before the thought adds to the time to the first token, on SmolLM3.
const { ensureReasoner } = require('../scripts/models/catalog')
const { compare, interleave, table } = require('./lib/figures')
const { load } = require('./lib/models')

const PROMPT_TOKENS = 200
const REQUESTS = { easy: 'What is the capital of Kenya?', hard: 'What is 48611 times 7351?' }

module.exports = async function deciding() {
  table('Deciding, in milliseconds to the first token')
  const model = await load(await ensureReasoner('smollm3'), { seed: 1 })
  let runs = 0
  for (const [kind, content] of Object.entries(REQUESTS)) {
    // Without the template's header, and with a first word of its own, no prompt is in the cache.
    const promptWith = (/** @type {number} */ words) => [
      { role: 'system', content: `/system_override${100 + runs++}${' note'.repeat(words)}` },
      { role: 'user', content }
    ]
    const words = PROMPT_TOKENS - (await model.countTokens(promptWith(0)))
    const firstToken = (/** @type {number | 'auto'} */ reasoning_budget) => async () => {
      const response = await model.run(promptWith(words), {
        generationParams: { reasoning_budget }
      })
      for await (const _ of response) break
      return (await response.result()).stats.TTFT
    }
    const times = await interleave(11, firstToken('auto'), firstToken(256))
    compare(`'auto' beside a cap, ${kind} request`, times, '1.10 or less')
  }
  await model.unload()
}
