const test = require('brittle')
const { randomModel } = require('../fixtures/models')
const { TEMPLATES } = require('../fixtures/vocabulary')
const { EXACT, THINKER, ask, fails, load, loadScript } = require('../helpers')

const ARCHITECTURES = ['llama', 'gemma3', 'lfm2', 'mamba']
const question = (turn) => ({ role: 'user', content: `Question ${turn} ${'.'.repeat(80)}` })

for (const architecture of ARCHITECTURES) {
  test(`${architecture}: five turns evaluate only their tails, though old reasoning is dropped`, async (t) => {
    const config = {
      ...EXACT,
      chat_template: TEMPLATES.opened,
      reasoning_budget: 24,
      predict: 48,
      parallel: 2
    }
    const model = await load(t, randomModel(architecture), config)
    const history = []
    for (let turn = 0; turn < 5; turn++) {
      history.push(question(turn))
      const { message, stats } = await ask(model, history)
      const cold = await ask(await load(t, randomModel(architecture), config), history)
      t.alike(message, cold.message)
      t.is(stats.promptTokens + stats.cachedPromptTokens, cold.stats.promptTokens)
      t.ok(stats.promptTokens <= 125, `turn ${turn} evaluated ${stats.promptTokens}`)
      history.push(message)
      await ask(model, 'Give this chat a title.')
    }
  })

  test(`${architecture}: a full context slides, and the budget holds`, async (t) => {
    const config = { chat_template: TEMPLATES.opened, ctx_size: 256, n_discarded: 32 }
    const model = await load(t, randomModel(architecture), config)
    const history = [
      question(0),
      { role: 'assistant', content: 'OK' },
      question(1),
      { role: 'assistant', content: 'OK' },
      question(2)
    ]
    const { reasoning, text, stats } = await ask(model, history, {
      reasoning_budget: 300,
      predict: 500
    })
    t.alike([reasoning.length, text.length, stats.stopReason], [300, 199, 'predictionLimit'])
    t.ok(stats.contextSlides > 5 && stats.CacheTokens <= 256)
  })
}

test('prompts just under, at and over the context', async (t) => {
  const model = await loadScript(t, THINKER, { ctx_size: 100 })
  const ofSize = (size) => 'x'.repeat(size - 8)
  await fails(t, ask(model, ofSize(101)), 'CONTEXT_OVERFLOW', /101 tokens.*100/)
  await fails(t, ask(model, ofSize(100)), 'CONTEXT_OVERFLOW', /100 tokens.*100/)
  const { stats } = await ask(model, ofSize(99), { reasoning_budget: -1 })
  t.alike([stats.generatedTokens, stats.stopReason], [1, 'contextOverflow'])
})

test('sliding cannot save a question that is too long by itself', async (t) => {
  const model = await loadScript(t, THINKER, { ctx_size: 100, n_discarded: 10 })
  await fails(t, ask(model, 'x'.repeat(200)), 'CONTEXT_OVERFLOW', /208 tokens/)
})

test('prefill evaluates a system prompt ahead of its question', async (t) => {
  for (const architecture of ARCHITECTURES) {
    const model = await load(t, randomModel(architecture), { predict: 1 })
    const system = { role: 'system', content: 'Be brief. '.repeat(20) }
    const { text, stats } = await ask(model, [system], {}, { prefill: true })
    t.alike([text, stats.generatedTokens], ['', 0])
    t.is((await ask(model, [system, { role: 'user', content: 'Hi' }])).stats.promptTokens, 4)
  }
})
