// A chat's cache while other requests use the model's only slot.
const test = require('brittle')
const path = require('path')
const { randomModel } = require('../fixtures/models')
const { EXACT, ask, load } = require('../helpers')

const STORY = 'A long story about a bank. '.repeat(15)
const askAside = (model) => ask(model, 'Give this chat a title, in a few words.')

async function setUp(t, architecture = 'llama') {
  const model = await load(t, randomModel(architecture), { ...EXACT, predict: 6, logprobs: 1 })
  return { model, chat: { cacheKey: path.join(await t.tmp(), 'chat') } }
}

for (const architecture of ['llama', 'gemma3', 'lfm2', 'mamba']) {
  test(`${architecture}: a side request changes neither the next turn nor its cost`, async (t) => {
    const secondTurn = async (between, hasKey) => {
      const { model, chat } = await setUp(t, architecture)
      const { text } = await ask(model, STORY, {}, hasKey ? chat : {})
      await between(model)
      const history = [
        { role: 'user', content: STORY },
        { role: 'assistant', content: text }
      ]
      const prompt = [...(hasKey ? [] : history), { role: 'user', content: 'More' }]
      const { logprobs, stats } = await ask(model, prompt, {}, hasKey ? chat : {})
      return { tokens: logprobs.map(({ token }) => token), cached: stats.cachedPromptTokens }
    }
    for (const hasKey of [true, false]) {
      const undisturbed = await secondTurn(() => {}, hasKey)
      t.ok(undisturbed.cached > STORY.length)
      t.alike(await secondTurn(askAside, hasKey), undisturbed)
    }
  })
}

for (const [name, remove] of Object.entries({
  forget: (model, key) => model.forget(key),
  rewind: (model, key) => model.rewind(key, 0)
})) {
  test(`${name} drops what was set aside`, async (t) => {
    const { model, chat } = await setUp(t)
    await ask(model, STORY, {}, chat)
    await askAside(model)
    await remove(model, chat.cacheKey)
    t.ok((await ask(model, STORY)).stats.cachedPromptTokens < 10)
  })
}

test('a chat that slides keeps its cache too', async (t) => {
  const model = await load(t, randomModel('llama'), { ctx_size: 512, n_discarded: 100, predict: 2 })
  const chat = { cacheKey: path.join(await t.tmp(), 'chat') }
  let slides = 0
  for (let turn = 0; turn < 12; turn++) {
    const { stats } = await ask(model, `${turn} ${'word '.repeat(12)}`, {}, chat)
    slides += stats.contextSlides
    t.ok(stats.promptTokens < 100, `${stats.promptTokens}`)
    await askAside(model)
  }
  t.ok(slides > 1)
})
