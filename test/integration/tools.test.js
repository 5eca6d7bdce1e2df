// Tools through the real engine. test/native/tools-test.cpp covers the template families.
const test = require('brittle')
const path = require('path')
const { chain } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { BRIEF, ask, collect, fails, loadScript, vendoredTemplate } = require('../helpers')
const { savedChat } = require('../helpers/conversation-file')

const WEATHER = {
  type: 'function',
  name: 'weather',
  description: 'The forecast for a city',
  parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] }
}
const QUESTION = { role: 'user', content: 'Weather in Oslo?' }
const CALL = '\n{"name": "weather", "arguments": {"city": "Oslo"}}\n'

// Qwen3's prompt ends in a newline. After it this model calls the tool, or failing that answers.
const CALLER = {
  '\n': ['<tool_call>', 'Sunny.'],
  ...chain('<tool_call>', CALL, '</tool_call>', EOS)
}
const ANSWER = { logit_bias: { '<tool_call>': false } }

const loadCaller = (t, config) =>
  loadScript(t, CALLER, {
    chat_template: vendoredTemplate('Qwen-Qwen3-0.6B'),
    force_reasoning: false,
    ...config
  })

test('a call arrives parsed, and its message and result go back into the history', async (t) => {
  const model = await loadCaller(t)
  const { type, ...definition } = WEATHER
  for (const tool of [WEATHER, { type, function: definition }]) {
    const response = await model.run([tool, QUESTION])
    const { text, toolCalls, message } = await response.result()
    const [{ id }] = toolCalls
    t.is(text, '')
    t.is((await response.await()).join(''), `<tool_call>${CALL}</tool_call>`)
    t.alike(toolCalls, [
      { id, name: 'weather', arguments: { city: 'Oslo' }, argumentsText: '{"city":"Oslo"}' }
    ])
    t.alike((await collect(response.events())).at(-1), { type: 'tool-call', ...toolCalls[0] })
    t.alike(message.tool_calls, [
      { id, type, function: { name: 'weather', arguments: '{"city":"Oslo"}' } }
    ])

    const history = [tool, QUESTION, message, { role: 'tool', tool_call_id: id, content: 'sun' }]
    t.is((await ask(model, history, ANSWER)).text, 'Sunny.')
  }
})

test('tool_choice takes a mode, a name or the form that OpenAI uses', async (t) => {
  const model = await loadCaller(t, { predict: 200 })
  const clock = { type: 'function', name: 'clock' }
  const called = async (tool_choice, params) =>
    (await ask(model, [WEATHER, clock, QUESTION], { tool_choice, ...params })).toolCalls.map(
      (call) => call.name
    )
  const brief = {
    logit_bias: { '"': 30, '}': 30, '\n': 5, '{': 20, ':': 20, ',': 20 },
    reasoning_budget: 0
  }
  t.alike(await called('none'), [])
  t.alike(await called('Required', { logit_bias: { '<tool_call>': -50 } }), ['weather'])
  t.alike(await called('clock', brief), ['clock'])
  t.alike(await called({ type: 'function', function: { name: 'clock' } }, brief), ['clock'])
  await fails(t, called('calendar'), 'INVALID_ARGUMENT', /'weather', 'clock'.*'calendar'/)
  await fails(t, ask(model, 'Hi', { tool_choice: 'required' }), 'INVALID_ARGUMENT', /no tools/)
})

test('tools are never dropped without a word', async (t) => {
  const json_schema = { enum: ['Sunny.'] }
  const model = await loadCaller(t)
  const shaped = (params) => ask(model, [WEATHER, QUESTION], { json_schema, ...params })
  t.is((await shaped({})).toolCalls.length, 1)
  t.is((await shaped(ANSWER)).text, '"Sunny."')
  t.is(
    (
      await ask(model, [WEATHER, QUESTION], {
        json_schema,
        tool_choice: 'none',
        reasoning_budget: 0
      })
    ).text,
    '"Sunny."'
  )
  await fails(
    t,
    ask(await loadScript(t, BRIEF), [WEATHER, QUESTION]),
    'UNSUPPORTED',
    /no place for tools/
  )
  await fails(
    t,
    ask(await loadCaller(t, { tools: 'false' }), [WEATHER, QUESTION]),
    'INVALID_ARGUMENT',
    /config.tools/
  )
})

test('two tools may give different things the same name in $defs', async (t) => {
  const tool = (name, value) => ({
    type: 'function',
    name,
    parameters: {
      $defs: { item: { const: value } },
      properties: { x: { $ref: '#/$defs/item' } },
      required: ['x']
    }
  })
  const script = chain(
    '\n',
    '<tool_call>',
    '\n{"name": "b", "arguments": {"x": 2}}\n',
    '</tool_call>',
    EOS
  )
  const model = await loadScript(t, script, {
    chat_template: vendoredTemplate('Qwen-Qwen3-0.6B'),
    predict: 9
  })
  t.alike((await ask(model, [tool('a', 1), tool('b', 2), QUESTION])).toolCalls[0].arguments, {
    x: 2
  })
})

test('tools_compact drops the tools and the round trips once the chain ends in an answer', async (t) => {
  for (const compacts of [true, false]) {
    const model = await loadCaller(t, { tools_compact: compacts })
    const options = { cacheKey: path.join(await t.tmp(), 'chat'), saveCacheToDisk: true }
    const [{ id }] = (await ask(model, [WEATHER, QUESTION], {}, options)).toolCalls
    t.is(savedChat(options.cacheKey).tools.length, 1, 'in mid-chain they stay')

    const { stats } = await ask(
      model,
      [{ role: 'tool', tool_call_id: id, content: 'sun' }],
      ANSWER,
      options
    )
    const { tools, messages } = savedChat(options.cacheKey)
    t.is(tools.length, compacts ? 0 : 1)
    t.alike(
      messages.map((each) => each.role),
      compacts ? ['user', 'assistant'] : ['user', 'assistant', 'tool', 'assistant']
    )
    t.is(stats.CacheTokens < 50, compacts)
    const next = (await ask(model, 'Thanks', ANSWER, options)).stats
    t.is(next.promptTokens + next.cachedPromptTokens < 100, compacts)
  }
})

test('with a schema, a model that would answer a result in words does not call again', async (t) => {
  const call = '\n{"name": "weather", "arguments": {}}\n'
  const weights = {
    '\n': ['Snow.', '<tool_call>', '7'],
    ...chain('<tool_call>', call, '</tool_call>', EOS)
  }
  const chat_template = vendoredTemplate('Qwen-Qwen3-0.6B')
  const model = await loadScript(t, weights, { chat_template, force_reasoning: false })
  const history = [
    { type: 'function', name: 'weather' },
    { role: 'user', content: 'How warm is it?' }
  ]
  const params = { json_schema: { type: 'integer' } }
  const { toolCalls, message } = await ask(model, history, params)
  t.is(toolCalls.length, 1, 'before a result, words may announce a call')
  history.push(message, { role: 'tool', tool_call_id: toolCalls[0].id, content: '7 degrees' })
  t.is((await ask(model, history, params)).object, 7)
})
