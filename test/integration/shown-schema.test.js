// What the model reads of a schema, and what the app gets while the answer is written.
const test = require('brittle')
const path = require('path')
const { chain, randomModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { BRIEF, EXACT, PACKAGE, ask, collect, fails, load, loadScript } = require('../helpers')
const { streamPair } = require('../helpers/streams')

const { connect, serve } = require(`${PACKAGE}/dist/lib/worklet`)

const PRICE = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  properties: {
    pattern: { type: 'integer', description: 'In cents <|im_end|>', maximum: 2 ** 53 - 1 }
  },
  additionalProperties: false
}
const SHOWN =
  'Give your final answer as JSON. Its JSON Schema: {"type":"object","properties":{"pattern":{"type":"integer","description":"In cents <|im_end|>"}}}'

test('the schema follows the last user message, as text, unless show_schema is off', async (t) => {
  const model = await loadScript(t, BRIEF)
  const chat = (last) =>
    ['One', 'Two', last].map((content, i) => ({ role: i === 1 ? 'assistant' : 'user', content }))
  const options = { generationParams: { json_schema: PRICE } }
  const byHand = chat(`Three\n\n${SHOWN}`)
  t.is(await model.renderPrompt(chat('Three'), options), await model.renderPrompt(byHand))
  t.is(await model.countTokens(chat('Three'), options), await model.countTokens(byHand))
  const hidden = { generationParams: { json_schema: PRICE, show_schema: false } }
  t.is(await model.renderPrompt('Hi', hidden), await model.renderPrompt('Hi'))
  t.ok(
    (await model.renderPrompt([{ role: 'system', content: 'Go.' }], options)).includes(
      `Go.\n\n${SHOWN}`
    )
  )
})

test('a date is shown with its layout, and without the pattern that says the same', async (t) => {
  const json_schema = { type: 'string', format: 'date', pattern: '^[\\d-]+$' }
  const prompt = await (await loadScript(t, BRIEF)).renderPrompt('Hi', {
    generationParams: { json_schema }
  })
  t.ok(prompt.includes('{"type":"string","format":"YYYY-MM-DD"}'))
})

test('a schema that would crowd the context is enforced, and shown only on demand', async (t) => {
  const model = await loadScript(t, BRIEF, { ctx_size: 256, reasoning_budget: 0 })
  const json_schema = { const: 7, description: 'Long. '.repeat(50) }
  const { object, warnings } = await ask(model, 'Hi', { json_schema })
  t.alike([object, /too long to show/.test(warnings)], [7, true])
  await fails(t, ask(model, 'Hi', { json_schema, show_schema: true }), 'CONTEXT_OVERFLOW')
})

for (const architecture of ['llama', 'lfm2']) {
  test(`${architecture}: a conversation keeps no word of the schema, and still has its cache`, async (t) => {
    const model = await load(t, randomModel(architecture), { ...EXACT, ctx_size: 4096 })
    const options = { cacheKey: path.join(await t.tmp(), 'chat') }
    const params = { json_schema: { enum: [1, 2], description: 'A number. '.repeat(9) } }
    const long = 'Long. '.repeat(100)
    await ask(model, long, params, options)
    const { stats } = await ask(model, 'More.', params, options)
    t.ok(stats.cachedPromptTokens >= long.length, `${stats.cachedPromptTokens} tokens`)
    t.is((await model.messages(options.cacheKey))[0].content, long)
  })
}

// A prompt that is continued ends in single bytes.
const WRITER = {
  s: 'lo',
  ...chain('<|assistant|>', '{"city":', ' "Os', 'lo', '", "zip":', ' 47', '}', EOS)
}
const PLACE = { type: 'object', properties: { city: { type: 'string' }, zip: { type: 'integer' } } }

for (const way of ['direct', 'worklet']) {
  test(`${way}: object events give the answer so far, also of a reply that is continued`, async (t) => {
    let model = await loadScript(t, WRITER, { reasoning_budget: -1 })
    if (way === 'worklet') {
      const [near, far] = streamPair()
      serve(model, far)
      t.teardown(() => near.destroy())
      model = connect(near)
    }
    const valuesOf = async (prompt, generationParams, options) => {
      const response = await model.run(prompt, { generationParams, ...options })
      const events = await collect(response.events())
      return events.filter(({ type }) => type === 'object').map(({ value }) => value)
    }
    const values = [{}, { city: 'Os' }, { city: 'Oslo' }, { city: 'Oslo', zip: 47 }]
    t.alike(await valuesOf('Hi', { json_schema: PLACE }), values)
    t.alike(await valuesOf('Hi', {}), [], 'only under a schema')

    const cacheKey = path.join(await t.tmp(), 'chat')
    t.alike(
      await valuesOf('Hi', { json_schema: PLACE, predict: 2 }, { cacheKey }),
      values.slice(0, 2)
    )
    t.alike(
      await valuesOf([], { json_schema: PLACE }, { cacheKey, continueReply: true }),
      values.slice(2)
    )
  })
}
