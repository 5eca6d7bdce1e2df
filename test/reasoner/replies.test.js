// On a model that was trained to reason, with its own template and sampling.
const test = require('brittle')
const path = require('path')
const { flawOf } = require('../../bench/lib/spoilt')
const { ask, isBare } = require('../helpers')
const { differingTexts } = require('../helpers/languages')
const { REASONER, loadReasoner } = require('../helpers/reasoner')

const options = { skip: !REASONER, timeout: 900_000 }
// The engine is the same on both runtimes, and every token takes time.
const once = { ...options, skip: options.skip || isBare }

const isGranite = /granite/i.test(REASONER)

const SYSTEM = { role: 'system', content: 'You are the assistant in a notes app. Be brief.' }

const loadSeeded = (t) => loadReasoner(t, { temp: undefined, seed: 1, predict: 600 })

function isClean(t, { text, stats }, expected) {
  t.ok(expected.test(text) && flawOf(text) === undefined, text)
  t.is(stats.stopReason, 'eos')
}

test("the README's example is cut, and answers cleanly", options, async (t) => {
  const model = await loadSeeded(t)
  const { temp, top_p } = model.info.sampling
  t.alike([temp, top_p], [isGranite ? 0.8 : 0.6, 0.95], "Granite's file recommends none")
  const result = await ask(model, 'Is 391 prime?', { reasoning_budget: 128, predict: -1 })
  t.is(result.stats.reasoningEnd, 'budget')
  t.ok(result.stats.reasoningTokens > 64 && result.stats.reasoningTokens <= 128)
  // A seed gives another reply on another kind of processor. Any of them must begin as an answer,
  // and have no markup. A later doubt is the model's own, and `npm run bench:cuts` counts those.
  const { text, stats } = result
  isClean(t, { text: text.split('\n')[0], stats }, /391|prime/i)
  t.ok([undefined, 'thinks aloud'].includes(flawOf(text)), text)
  if (isGranite) return // It often gets this sum wrong.
  t.ok(/\b17\b[\s\S]*\b23\b/.test(text) && /not\W+(a )?prime|composite/i.test(text))
})

test('speculation guesses inside a thought, and a seed repeats', once, async (t) => {
  const model = await loadSeeded(t)
  const question = 'Is 7305918264 divisible by 391?' // Any thought about it repeats the number.
  const think = () => ask(model, question, { predict: 96, reasoning_budget: 96 })
  const [first, second] = [await think(), await think()]
  t.ok(first.stats.acceptedDraftTokens > 0)
  t.is(second.reasoning, first.reasoning)
})

test('later turns are capped too, and reuse the history at any budget', once, async (t) => {
  // With seed 1, each answer at budget 0 would begin with the least likely token that is allowed.
  const model = await loadReasoner(t, { temp: 0, predict: 600 })
  const chat = { cacheKey: path.join(await t.tmp(), 'chat.bin') }
  const turns = [
    ['What is the capital of France?', 32, /Paris/],
    ['I have 3 boxes of 4 pens and lose 5. How many are left?', 48, /\b7\b/],
    ['Which city did you name? One word.', 0, /Paris/]
  ]
  for (const [turn, [question, reasoning_budget, expected]] of turns.entries()) {
    const result = await ask(model, question, { reasoning_budget }, chat)
    isClean(t, result, expected)
    t.is(result.reasoning !== '', reasoning_budget > 0)
    t.ok(result.stats.reasoningTokens <= reasoning_budget)
    if (turn > 0) t.ok(result.stats.cachedPromptTokens > 150)
  }
})

test('it calls a tool under a cap, and answers from the result', once, async (t) => {
  const model = await loadSeeded(t)
  const history = [
    { role: 'system', content: 'You are a helpful assistant.' },
    {
      type: 'function',
      name: 'get_weather',
      description: 'The current weather in a city',
      parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] }
    },
    { role: 'user', content: 'What is the weather in Oslo?' }
  ]
  const { toolCalls, message } = await ask(model, history, { reasoning_budget: 48 })
  t.alike(
    toolCalls.map((call) => [call.name, call.arguments]),
    [['get_weather', { city: 'Oslo' }]]
  )
  history.push(message, { role: 'tool', tool_call_id: toolCalls[0].id, content: 'Snow, -7 °C' })
  isClean(t, await ask(model, history, { reasoning_budget: 48 }), /snow/i)
})

const noteTool = (name, description, key, result) => ({
  type: 'function',
  name,
  description,
  parameters: { type: 'object', properties: { [key]: { type: 'string' } }, required: [key] },
  execute: () => result
})
const NOTE_TOOLS = [
  noteTool('search_notes', "Searches the user's notes", 'query', 'Cabin wifi: birch-4471'),
  noteTool('add_note', 'Saves a new note', 'text', { saved: true })
]

// Each turn is a message, the tools that it must call, and a pattern for its answer.
async function checkChatWithNotes(t, turns) {
  // With a seed, every step would begin with the same draw.
  const model = await loadReasoner(t, { temp: 0, predict: 600 })
  for (const reasoning_budget of isBare ? ['auto'] : [undefined, 'auto']) {
    const cacheKey = path.join(await t.tmp(), 'chat.bin')
    for (const [content, called, expected] of turns.slice(0, isBare ? 2 : 4)) {
      const prompt = [SYSTEM, ...NOTE_TOOLS, { role: 'user', content }]
      const response = await model.act(prompt, { cacheKey, generationParams: { reasoning_budget } })
      const result = await response.result()
      t.alike(
        result.toolCalls.map(({ name }) => name),
        called,
        content
      )
      isClean(t, result, expected)
    }
  }
}

// Granite misses both calls of this chat: see "Templates that only describe their calls" in
// docs/tools.md. It is held to the next test.
test(
  'it calls a tool where one is only implied, and nowhere else',
  { ...options, skip: options.skip || isGranite },
  (t) =>
    checkChatWithNotes(t, [
      ['Hi!', [], /\S/],
      ["What's the wifi password at the cabin?", ['search_notes'], /birch-4471/],
      ['Thanks!', [], /\S/],
      ['Note that the vet is Dr. Lind.', ['add_note'], /\S/]
    ])
)

test(
  'it calls a tool where it is asked to, and nowhere else',
  { ...options, skip: options.skip || !isGranite },
  (t) =>
    checkChatWithNotes(t, [
      ['Hi!', [], /\S/],
      ["Search my notes for the cabin's wifi password.", ['search_notes'], /birch-4471/],
      ['Thanks!', [], /\S/],
      ['Add a note: the vet is Dr. Lind.', ['add_note'], /\S/]
    ])
)

test("it thinks beside an app's system message, unless the request is easy", options, async (t) => {
  const model = await loadSeeded(t)
  const reply = (content, reasoning_budget) =>
    ask(model, [SYSTEM, { role: 'user', content }], { reasoning_budget })
  const hard = await reply('What is 17 times 12?', { max: 48 })
  t.ok(hard.stats.reasoningTokens > 0)
  isClean(t, hard, /204/)
  const easy = await reply('What is the capital of Peru?', 'auto')
  t.is(easy.stats.reasoningEnd, 'skipped')
  isClean(t, easy, /Lima/)
})

test('with tools and a schema it calls first, and sees a late system message', once, async (t) => {
  const model = await loadSeeded(t)
  const json_schema = {
    properties: { celsius: { type: 'number', maximum: 60 } },
    required: ['celsius']
  }
  const parameters = {
    type: 'object',
    properties: { city: { type: 'string' } },
    required: ['city']
  }
  const history = [
    { role: 'system', content: 'Give final answers as JSON with the key celsius.' },
    { type: 'function', name: 'get_weather', description: 'The weather in a city', parameters },
    { role: 'user', content: 'Look up the weather where I am.' },
    { role: 'system', content: 'The user is in Oslo.' }
  ]
  const { toolCalls, message } = await ask(model, history, { json_schema, reasoning_budget: 0 })
  t.alike(toolCalls[0]?.arguments, { city: 'Oslo' })
  history.push(message, { role: 'tool', tool_call_id: toolCalls[0].id, content: { degrees: -7.5 } })
  const { text } = await ask(model, history, { json_schema, reasoning_budget: 0 })
  t.alike(JSON.parse(text), { celsius: -7.5 })
})

test("'auto' thinks only in the turns of a chat that need it", options, async (t) => {
  const model = await loadSeeded(t)
  const chat = { cacheKey: path.join(await t.tmp(), 'chat.bin') }
  const turns = [
    ['Hi, I am Ada. I am vegetarian.', /Ada|vegetarian/, false],
    ['I have 3 boxes of 14 pens and lose 5. How many are left?', /\b37\b/, true]
  ]
  for (const [turn, [prompt, expected, thinks]] of turns.slice(0, isBare ? 1 : 2).entries()) {
    // The reply must end by itself, however much the model has to say on this kind of processor.
    const result = await ask(model, prompt, { reasoning_budget: 'auto', predict: -1 }, chat)
    isClean(t, result, expected)
    t.is(result.stats.reasoningEnd !== 'skipped', thinks)
    t.absent(result.reasoning.includes('Request type'))
    if (turn > 0) t.ok(result.stats.cachedPromptTokens > 150)
  }
})

test('a time limit ends a hard thought', once, async (t) => {
  const model = await loadSeeded(t)
  const params = { reasoning_budget: '3s', predict: 2000, stop: ['.'] }
  const hard = await ask(model, 'What is 48611 times 7351?', params)
  t.is(hard.stats.reasoningEnd, 'time')
})

test('it fits a schema after the caller ends its thought', once, async (t) => {
  const json_schema = {
    type: 'object',
    properties: { city: { type: 'string' }, inEurope: { type: 'boolean' } },
    required: ['city', 'inEurope']
  }
  const prompt = [
    { role: 'system', content: 'Answer in JSON.' },
    { role: 'user', content: 'Name the capital of Japan, and say if it is in Europe.' }
  ]
  const generationParams = { json_schema, force_reasoning: true }
  const response = await (await loadSeeded(t)).run(prompt, { generationParams })
  let pieces = 0
  for await (const { type } of response.events()) {
    if (type === 'reasoning' && ++pieces === 8) response.finishReasoning()
  }
  const { text, stats } = await response.result()
  t.is(stats.reasoningEnd, 'caller')
  t.alike(JSON.parse(text), { city: 'Tokyo', inEurope: false })
})

test("texts in many scripts get the tokens of the makers' tokenizer", once, async (t) => {
  t.alike(await differingTexts(await loadSeeded(t), isGranite ? 'granite' : 'smollm3'), [])
})
