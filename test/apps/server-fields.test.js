// A field that changes what a reply means is honoured, or else refused.
const test = require('brittle')
const { chain } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const {
  BRIEF,
  EXACT,
  THINKER,
  loadRandom,
  loadScript,
  recorder,
  vendoredTemplate
} = require('../helpers')
const { ROUTES, WEATHER, startScripted, startServer } = require('../helpers/server')

const CHAT = 'chat/completions'
const messages = [{ role: 'user', content: 'Hi' }]
const { name, parameters } = WEATHER.function
const CALLS = { toolCalls: ['Oslo', 'Rome'].map((city) => ({ name, arguments: { city } })) }
const WITH_TOOL = {
  [CHAT]: { messages, tools: [WEATHER] },
  responses: { input: 'Hi', tools: [{ type: 'function', name, parameters }] },
  messages: { messages, tools: [{ name, input_schema: parameters }] }
}

test('what cannot be honoured is refused by name', async (t) => {
  const { post, seen } = await startScripted(t, ['Yes.'])
  const saying = (block) => [{ role: 'user', content: [block] }]
  for (const [route, fields, named = Object.keys(fields)[0]] of [
    [CHAT, { modalities: ['text', 'audio'] }],
    [CHAT, { web_search_options: {} }],
    [CHAT, { guided_regex: 'a+' }],
    [CHAT, { add_generation_prompt: false }],
    [CHAT, { stream: 'maybe' }],
    [CHAT, { tools: [{ type: 'custom', custom: { name } }] }, 'custom'],
    ['completions', { best_of: 3 }],
    ['completions', { stop_token_ids: [1] }],
    ['responses', { background: true }],
    ['responses', { conversation: 'c' }],
    ['responses', { tools: [{ type: 'local_shell' }] }, 'local_shell'],
    ['responses', { input: [{ type: 'item_reference', id: 'a' }] }, 'stored item'],
    ['responses', { input: saying({ type: 'input_file', file_id: 'a' }) }, 'input_file'],
    ['messages', { mcp_servers: [{}] }],
    ['messages', { tools: [{ type: 'bash_20250124', name: 'bash' }] }, 'bash_20250124'],
    ['messages', { messages: saying({ type: 'image', source: { type: 'url' } }) }, 'base64']
  ]) {
    const { status, error } = await post(route, { ...ROUTES[route]('Hi'), ...fields })
    t.ok(status === 400 && error.message.includes(named), error?.message)
  }
  t.is(seen.length, 0)
  const neutral = { modalities: ['text'], min_tokens: 0, stop_token_ids: [], audio: null }
  t.is((await post(CHAT, { messages, ...neutral })).status, 200)
})

test('calls are parallel by default, and the older functions get a function_call', async (t) => {
  const { post, stream } = await startScripted(t, [CALLS])
  const callsOf = async (more) =>
    (await post(CHAT, { ...WITH_TOOL[CHAT], ...more })).choices[0].message.tool_calls
  t.alike(
    [(await callsOf()).length, (await callsOf({ parallel_tool_calls: false })).length],
    [2, 1]
  )
  const tool_choice = { type: 'auto', disable_parallel_tool_use: true }
  t.is((await post('messages', { ...WITH_TOOL.messages, tool_choice })).content.length, 1)

  const older = { messages, functions: [WEATHER.function] }
  const function_call = { name, arguments: '{"city":"Oslo"}' }
  const [{ message, finish_reason }] = (await post(CHAT, older)).choices
  t.alike([message.function_call, finish_reason], [function_call, 'function_call'])
  t.alike((await stream(CHAT, older))[1].choices[0].delta, { function_call })
})

test('allowed_tools narrows the tools, and a namespace comes back with its call', async (t) => {
  const { post, seen } = await startScripted(t, ['Yes.', { toolCalls: [{ name: 'sky.weather' }] }])
  const other = { type: 'function', function: { name: 'other' } }
  const tool_choice = { type: 'allowed_tools', allowed_tools: { mode: 'auto', tools: [other] } }
  await post(CHAT, { messages, tools: [WEATHER, other], tool_choice })
  t.is(seen[0].tools.length, 1)

  const tools = [{ type: 'namespace', name: 'sky', tools: [{ type: 'function', name }] }]
  const [call] = (await post('responses', { input: 'Hi', tools })).output
  t.alike([call.namespace, call.name], ['sky', name])
  await post('responses', {
    input: [
      ...messages,
      call,
      { type: 'function_call_output', call_id: call.call_id, output: 'Sun' }
    ],
    tools
  })
  t.is(seen[2].messages[1].tool_calls[0].function.name, 'sky.weather')
})

test('a thought among the parts of a past message is used', async (t) => {
  const { post, seen } = await startScripted(t, ['Yes.'])
  for (const part of [
    { type: 'thinking', thinking: 'Hm.' },
    { type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] },
    { type: 'reasoning', text: 'Hm.' }
  ]) {
    const past = { role: 'assistant', content: [part, { type: 'text', text: 'No.' }] }
    await post(CHAT, { messages: [...messages, past, ...messages] })
    t.alike(seen.at(-1).messages[1], {
      role: 'assistant',
      content: 'No.',
      reasoning_content: 'Hm.'
    })
  }
})

test('a last message of the assistant is continued', async (t) => {
  const script = { '<|assistant|>': 'Again', ...chain('y', '-two.', EOS) }
  const { post } = await startServer(t, { model: await loadScript(t, script), budget: -1 })
  const begun = { messages: [...messages, { role: 'assistant', content: 'Forty' }] }
  const { choices } = await post(CHAT, { ...begun, add_generation_prompt: false })
  t.alike(
    [choices[0].message.content, (await post('messages', begun)).content[0].text],
    ['-two.', '-two.']
  )
})

test('a limit inside a second call gives no markup, and says that the reply was cut', async (t) => {
  const call = ['<tool_call>', '\n{"name": "weather", "arguments": {', '"city": "Os', 'lo"}}\n']
  const script = chain('\n', ...call, '</tool_call>', '\n')
  const config = { chat_template: vendoredTemplate('Qwen-Qwen3-0.6B'), force_reasoning: false }
  const { post, stream } = await startServer(t, { model: await loadScript(t, script, config) })
  const cut = (route) => ({ ...WITH_TOOL[route], max_tokens: 9 })

  const [{ message, finish_reason }] = (await post(CHAT, cut(CHAT))).choices
  t.alike([message.content, message.tool_calls.length, finish_reason], [null, 1, 'length'])
  const { output, status } = await post('responses', cut('responses'))
  t.alike([status, ...output.map((item) => item.status)], ['incomplete', 'completed', 'incomplete'])
  const { content, stop_reason } = await post('messages', cut('messages'))
  t.alike([content.map(({ input }) => input), stop_reason], [[{ city: 'Oslo' }], 'max_tokens'])
  for (const route of Object.keys(WITH_TOOL)) {
    t.absent(JSON.stringify(await stream(route, cut(route))).includes('<tool_call>'), route)
  }
})

test('a stream never closes a call that does not fit its schema', async (t) => {
  const wrong = { toolCalls: [{ name, arguments: { city: 1 } }, CALLS.toolCalls[0]] }
  const { stream } = await startScripted(t, [wrong])
  const typesOf = async (route) =>
    (await stream(route, WITH_TOOL[route])).map(({ type }) => type).slice(-3)
  t.alike(await typesOf('messages'), ['content_block_start', 'content_block_delta', 'error'])
  t.alike(await typesOf('responses'), [
    'response.function_call_arguments.delta',
    'error',
    'response.failed'
  ])
})

test('an echoed prompt is scored as its tokens would be if they were generated', async (t) => {
  const { post } = await startServer(t, { model: await loadRandom(t, EXACT) })
  const logprobsOf = async (body) =>
    (await post('completions', { logprobs: 2, ...body })).choices[0].logprobs
  const written = await logprobsOf({ prompt: 'abc', max_tokens: 5 })
  const echoed = await logprobsOf({
    prompt: `abc${written.tokens.join('')}`,
    max_tokens: 0,
    echo: true
  })
  t.alike(echoed.tokens, ['a', 'b', 'c', ...written.tokens])
  t.alike(echoed.text_offset, [0, 1, 2, 3, 4, 5, 6, 7])
  const gaps = written.token_logprobs.map((each, index) =>
    Math.abs(each - echoed.token_logprobs[3 + index])
  )
  t.ok(Math.max(...gaps) < 1e-3, `${gaps}`)
})

test("a raw prompt's ids and control tokens are used as given", async (t) => {
  const model = await loadScript(t, chain('<|assistant|>', 'Forty', '<|user|>', '-two.', EOS))
  const { post } = await startServer(t, { model })
  const sizeOf = async (body) =>
    (await post('completions', { max_tokens: 1, ...body })).usage.prompt_tokens
  t.is(await sizeOf({ prompt: [...Buffer.from('<|user|>')] }), 8)
  const asText = await sizeOf({ prompt: '<|assistant|>', special: false })
  t.is(asText - (await sizeOf({ prompt: '<|assistant|>' })), '<|assistant|>'.length - 1)
  t.is(await sizeOf({ prompt: '<|assistant|>', suffix: '' }), asText)
  const [choice] = (await post('completions', { prompt: '<|assistant|>', stop: '<|user|>' }))
    .choices
  t.alike([choice.text, choice.finish_reason], ['Forty', 'stop'])
})

test("a long number in a message's call keeps its digits, both ways", async (t) => {
  const json = '{"id":1234567890123456789,"note":"\\" 1234567890123456789"}'
  const { baseURL, seen } = await startScripted(t, [{ toolCalls: [{ name, arguments: json }] }])
  const history = [
    ...messages,
    { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name, input: 'INPUT' }] },
    {
      role: 'user',
      content: [{ type: 'tool_result', tool_use_id: 'a', is_error: true, content: 'No' }]
    }
  ]
  const body = JSON.stringify({
    messages: history,
    tools: [{ name, input_schema: { type: 'object' } }]
  }).replace('"INPUT"', json)
  const text = await (await fetch(`${baseURL}/messages`, { method: 'POST', body })).text()
  t.ok(text.includes(`"input":${json}`), text)
  t.is(seen[0].messages[1].tool_calls[0].function.arguments, json)
  t.is(seen[0].messages[2].content, 'Error:\nNo')
})

test('a full context and a loop are reported as replies that were cut off', async (t) => {
  const full = await startServer(t, {
    model: await loadScript(t, THINKER, { ctx_size: 64 }),
    budget: -1
  })
  t.is((await full.post('messages', { messages })).stop_reason, 'model_context_window_exceeded')
  t.is((await full.post(CHAT, { messages })).choices[0].finish_reason, 'length')
  const model = await loadScript(t, { '<|assistant|>': 'Again. ', 'Again. ': 'Again. ' })
  const { choices, usage } = await (await startServer(t, { model })).post(CHAT, { messages })
  t.alike(
    [choices[0].finish_reason, usage.total_tokens < model.info.contextPerRun],
    ['length', true]
  )
})

test("each turn of a history stays one message, without Claude Code's billing line", async (t) => {
  const { post, seen } = await startScripted(t, ['Yes.'])
  const turns = ['One', 'Two'].flatMap((content) => [...messages, { role: 'assistant', content }])
  const system = ['x-anthropic-billing-header: cch=1;', 'Be brief.'].map((text) => ({
    type: 'text',
    text
  }))
  await post('messages', { system, messages: [...turns, ...messages] })
  await post('responses', { instructions: 'Be brief.', input: [...turns, ...messages] })
  const expected = [{ role: 'system', content: 'Be brief.' }, ...turns, ...messages]
  t.alike(
    seen.map((each) => each.messages),
    [expected, expected]
  )
})

test("Anthropic's tool choice and effort reach the run", async (t) => {
  const { post, model } = await startScripted(t, [CALLS], { budget: 7 })
  const run = model.run.bind(model)
  const asked = []
  model.run = (prompt, options) => asked.push(options.generationParams) && run(prompt, options)
  for (const tool_choice of [{ type: 'any' }, { type: 'tool', name }]) {
    await post('messages', { ...WITH_TOOL.messages, tool_choice, output_config: { effort: 'max' } })
  }
  t.alike(
    asked.map((each) => [each.tool_choice, each.reasoning_effort, each.reasoning_budget]),
    [
      ['required', 'max', undefined],
      [{ name }, 'max', undefined]
    ]
  )
})

test('usage counts a prompt once, and each choice has a seed of its own', async (t) => {
  const model = await loadRandom(t, { ...EXACT, temp: 5, predict: 12 })
  const { post } = await startServer(t, { model, budget: -1 })
  const size = await model.countTokens(messages)
  const { choices, usage } = await post(CHAT, { messages, n: 3, seed: 1 })
  t.is(new Set(choices.map(({ message }) => message.content)).size, 3)
  t.alike([usage.prompt_tokens, usage.completion_tokens], [size, 36])
  const { input_tokens, cache_read_input_tokens } = (await post('messages', { messages })).usage
  t.ok(cache_read_input_tokens > 0)
  t.is(input_tokens + cache_read_input_tokens, size)
})

test('a response includes log probabilities if asked', async (t) => {
  const { post } = await startServer(t, { model: await loadScript(t, BRIEF) })
  const { output } = await post('responses', {
    input: 'Hi',
    include: ['message.output_text.logprobs']
  })
  t.alike(
    output.at(-1).content[0].logprobs.map(({ token }) => token),
    ['Forty', '-two.']
  )
})

test("the server's 'auto' draws no warning from a model that cannot reason", async (t) => {
  const logger = recorder()
  const config = { chat_template: vendoredTemplate('meta-llama-Llama-3.2-3B-Instruct'), predict: 1 }
  const model = await loadRandom(t, config, { logger })
  const { post } = await startServer(t, { model, budget: 'auto' })
  t.alike([(await post(CHAT, { messages })).status, logger.lines.warn], [200, []])
})
