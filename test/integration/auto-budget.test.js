// 'auto' through the real engine. test/native/loop-test.cpp has what counts as a loop.
const test = require('brittle')
const { chain } = require('../fixtures/models')
const { EOS, TEMPLATES } = require('../fixtures/vocabulary')
const { BRIEF, THINKER, ask, fails, loadScript, vendoredTemplate } = require('../helpers')

const AUTO = { reasoning_budget: 'auto' }

test("'auto' ends a loop, and leaves a thought that ends by itself alone", async (t) => {
  const { text, stats } = await ask(await loadScript(t, THINKER), 'Hi', AUTO)
  t.alike([text, stats.reasoningEnd], ['Forty-two.', 'loop'])
  t.ok(stats.reasoningTokens > 300 && stats.reasoningTokens < 600)

  const brief = await ask(await loadScript(t, BRIEF, { reasoning_budget: ' Auto ' }), 'Hi')
  t.alike([brief.reasoning, brief.stats.reasoningEnd], ['Hmm.', 'natural'])
})

test('-1 and a plain cap let a loop run', async (t) => {
  const model = await loadScript(t, THINKER, AUTO)
  t.is((await ask(model, 'Hi', { reasoning_budget: -1, predict: 900 })).stats.reasoningEnd, null)
  t.is((await ask(model, 'Hi', { reasoning_budget: 900 })).stats.reasoningTokens, 900)
})

test("{ max } is 'auto' under a cap", async (t) => {
  const model = await loadScript(t, THINKER)
  const endOf = async (max) =>
    (await ask(model, 'Hi', { reasoning_budget: { max } })).stats.reasoningEnd
  t.alike([await endOf(100), await endOf('2000'), await endOf(-1)], ['budget', 'loop', 'loop'])
  t.is((await ask(model, 'Hi', { reasoning_budget: { max: 0 } })).reasoning, '')
  for (const reasoning_budget of [{}, { max: 1.5 }, { max: 'auto' }, { maximum: 5 }]) {
    await fails(t, ask(model, 'Hi', { reasoning_budget }), 'INVALID_ARGUMENT', /max/)
  }
})

test("'auto' stops at the same token in a batch and with speculation", async (t) => {
  const { reasoning } = await ask(await loadScript(t, THINKER), 'Hi', AUTO)
  const model = await loadScript(t, THINKER, { parallel: 3, speculative: 'ngram' })
  const results = await Promise.all(
    ['auto', 7, 'auto'].map((reasoning_budget) => ask(model, 'Hi', { reasoning_budget }))
  )
  t.alike(
    results.map((result) => result.reasoning),
    [reasoning, 'abababa', reasoning]
  )
  t.ok(results[0].stats.acceptedDraftTokens > 0)
})

test('after a loop, the answer fits its schema', async (t) => {
  const model = await loadScript(t, THINKER, { chat_template: TEMPLATES.opened })
  const { text, stats } = await ask(model, 'Hi', { ...AUTO, json_schema: { enum: ['yes'] } })
  t.alike([JSON.parse(text), stats.reasoningEnd], ['yes', 'loop'])
})

test('after a loop, a tool is called', async (t) => {
  const call = '\n{"name": "clock", "arguments": {}}\n'
  const script = {
    ...THINKER,
    '\n': ['<think>', '<tool_call>'],
    ...chain('<tool_call>', call, '</tool_call>', EOS)
  }
  const model = await loadScript(t, script, { chat_template: vendoredTemplate('Qwen-Qwen3-0.6B') })
  const prompt = [
    { type: 'function', name: 'clock' },
    { role: 'user', content: 'When?' }
  ]
  const { toolCalls, stats } = await ask(model, prompt, { ...AUTO, tool_choice: 'required' })
  t.alike([toolCalls[0].name, stats.reasoningEnd], ['clock', 'loop'])
})
