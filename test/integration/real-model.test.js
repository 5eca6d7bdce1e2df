// On SmolLM2-135M-Instruct, or the file in THINKCAP_TEST_MODEL. `npm test` sets the variable.
const test = require('brittle')
const Ajv = require('ajv')
const path = require('path')
const { ROOT, ask, env, load, needsModels } = require('../helpers')
const { differingTexts } = require('../helpers/languages')

const file = env('THINKCAP_TEST_MODEL')
const options = { ...needsModels('MODEL'), timeout: 300_000 }

// A model that has no reasoning of its own gets a template that opens a block.
async function loadThinking(t, config) {
  const model = await load(t, file, config)
  if (model.info.reasoning) return model
  await model.unload()
  return load(t, file, {
    chat_template: path.join(ROOT, 'examples/templates/thinking.jinja'),
    ...config
  })
}

test('the real model answers a plain question', options, async (t) => {
  const model = await load(t, file, { reasoning_budget: 0, predict: 24 })
  t.ok(/Paris/.test((await ask(model, 'What is the capital of France?')).text))
  const text = 'Grüße, 世界 😀 <|im_end|>'
  t.is(await model.detokenize(await model.tokenize(text)), text)
})

test('the real model answers under every budget', options, async (t) => {
  const model = await loadThinking(t)
  for (const budget of [0, 1, 48, 128]) {
    const { text, reasoning, stats } = await ask(model, 'Is 391 prime?', {
      reasoning_budget: budget,
      predict: 2 * budget + 24
    })
    t.ok(
      stats.reasoningTokens <= budget + 3 && (budget < 48 || reasoning.length > 0),
      `${stats.reasoningTokens} of ${budget}`
    )
    t.ok(/\w/.test(text) && !text.includes(model.info.reasoning.endTag))
  }
})

test('the real model leaves no piece of a tag that it has to spell', options, async (t) => {
  const model = await loadThinking(t, { reasoning_budget: 8, predict: 160 })
  const { text } = await ask(model, 'Why is the sky blue?')
  t.ok(/\w/.test(text) && !/<\/?\s*think|think\s*>/.test(text), text)
})

test('the real model gives the same text for the same seed', options, async (t) => {
  const model = await load(t, file, { temp: 1, seed: 3, predict: 16, reasoning_budget: 0 })
  t.is((await ask(model, 'Tell a story.')).text, (await ask(model, 'Tell a story.')).text)
})

test('the real model thinks, and then fits a schema', options, async (t) => {
  const json_schema = {
    type: 'object',
    properties: { city: { type: 'string', maxLength: 20 }, inEurope: { type: 'boolean' } },
    required: ['city', 'inEurope'],
    additionalProperties: false
  }
  const { reasoning, text } = await ask(await loadThinking(t), 'Name the capital of France.', {
    json_schema,
    reasoning_budget: 16
  })
  t.ok(reasoning.length > 0)
  t.ok(new Ajv().validate(json_schema, JSON.parse(text)), text)
})

test('a cancel interrupts a long prompt, and what was evaluated is kept', options, async (t) => {
  const model = await load(t, file, { ubatch_size: 128, predict: 1 })
  const prompt = 'All work and no play. '.repeat(60)
  const response = await model.run(prompt)
  for await (const event of response.events()) if (event.done > 0) break
  const { stats } = await response.result()
  t.alike([stats.stopReason, stats.promptTokens, stats.generatedTokens], ['cancelled', 128, 0])
  t.is((await ask(model, prompt)).stats.cachedPromptTokens, 128)
})

test("texts in many scripts get the tokens of the makers' tokenizer", {
  ...options,
  skip: options.skip || !/SmolLM2/.test(file)
}, async (t) => {
  t.alike(await differingTexts(await load(t, file), 'smollm2'), [])
})
