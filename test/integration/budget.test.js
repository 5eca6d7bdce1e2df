// Budgets through the real engine. test/native/budget-test.cpp goes through the promises in full.
const test = require('brittle')
const { chain } = require('../fixtures/models')
const { EOS, TEMPLATES } = require('../fixtures/vocabulary')
const {
  ENDLESS,
  THINKER,
  ask,
  fails,
  firstChunk,
  loadScript,
  vendoredTemplate
} = require('../helpers')

test('a budget holds whether the model or the template opens the block', async (t) => {
  for (const template of Object.values(TEMPLATES)) {
    const model = await loadScript(t, THINKER, { chat_template: template, reasoning_budget: '3' })
    for (const [budget, thought] of [
      [undefined, 'aba'],
      [0, ''],
      [1, 'a'],
      [' 8 ', 'abababab']
    ]) {
      const response = await model.run('Hi', { generationParams: { reasoning_budget: budget } })
      const { text, reasoning, stats } = await response.result()
      t.is((await response.await()).join(''), `<think>${thought}</think>Forty-two.`)
      t.alike([reasoning, text], [thought, 'Forty-two.'])
      t.alike([stats.reasoningTokens, stats.reasoningEnd], [thought.length, 'budget'])
    }
    const { text, stats } = await ask(model, 'Hi', { reasoning_budget: -1, predict: 50 })
    t.alike([text, stats.reasoningEnd, stats.stopReason], ['', null, 'predictionLimit'])
  }
})

test('the closing message is part of the budget', async (t) => {
  const model = await loadScript(t, THINKER)
  const params = { reasoning_budget: 12, reasoning_budget_message: ' So:' }
  t.is((await ask(model, 'Hi', params)).reasoning, 'abababab So:')
  await fails(
    t,
    ask(model, 'Hi', { reasoning_budget_message: '</think>' }),
    'INVALID_ARGUMENT',
    /tag/
  )
})

test('there is room for an answer within predict and within the context', async (t) => {
  const model = await loadScript(t, THINKER, { ctx_size: 256, reasoning_budget: 1000 })
  for (const params of [{ predict: 64 }, {}]) {
    const { text, stats } = await ask(model, 'Hi', params)
    t.alike([text, stats.reasoningEnd, stats.stopReason], ['Forty-two.', 'reserve', 'eos'])
  }
})

test('a model that stops in mid-thought, repeats the tag and would stop again still answers', async (t) => {
  const model = await loadScript(t, {
    ...chain('<|assistant|>', '<think>', 'Hm', EOS),
    '</think>': ['</think>', '<think>', EOS, 'Yes'],
    Yes: ['</think>', EOS]
  })
  const response = await model.run('Hi', { generationParams: { reasoning_budget: 100 } })
  t.alike(await response.await(), ['<think>', 'Hm', '</think>', 'Yes'])
})

test('finishReasoning is the answer-now button', async (t) => {
  const model = await loadScript(t, THINKER, ENDLESS)
  const response = await model.run('Hi')
  await firstChunk(response)
  await response.finishReasoning()
  const { text, stats } = await response.result()
  t.alike([text, stats.reasoningEnd], ['Forty-two.', 'caller'])
  await response.finishReasoning()
})

test("info has each template's own tags, or null", async (t) => {
  for (const [name, reasoning] of Object.entries({
    'Qwen-QwQ-32B': { startTag: '<think>', endTag: '</think>', forcedOpen: true },
    'openai-gpt-oss-120b': {
      startTag: '<|channel|>analysis<|message|>',
      endTag: '<|end|>',
      forcedOpen: false
    },
    'meta-llama-Llama-3.2-3B-Instruct': null
  })) {
    const model = await loadScript(t, THINKER, { chat_template: vendoredTemplate(name) })
    t.alike(model.info.reasoning, reasoning)
  }
})
