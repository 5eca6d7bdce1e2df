// The Responses and Messages APIs, through OpenAI's and Anthropic's own packages.
const brittle = require('brittle')
const { z } = require('zod')
const { collect, promptsOf } = require('../helpers')
const { REASONER, loadReasoner } = require('../helpers/reasoner')
const { WEATHER, startScripted, startServer } = require('../helpers/server')

const isOld = Number.parseInt(process.versions.node, 10) < 22 && !process.env.CI
const test = (title, { skip, ...options }, body) =>
  brittle(`${title} (Node 22)`, { skip: skip || isOld, ...options }, body)

const { name, description, parameters } = WEATHER.function
const callFor = (city) => ({ name, arguments: { city } })
const LOOP = [
  { reasoning: 'I need both.', text: 'Looking.', toolCalls: [callFor('Oslo'), callFor('Rome')] },
  { reasoning: 'Now I know.', text: 'Sunny in both.' }
]

async function clientsOf({ url, baseURL }) {
  const [{ OpenAI }, { Anthropic }, agents] = await Promise.all(
    ['openai', '@anthropic-ai/sdk', '@openai/agents'].map((each) => import(each))
  )
  const settings = { apiKey: 'key', maxRetries: 0 }
  const openai = new OpenAI({ ...settings, baseURL })
  agents.setTracingDisabled(true)
  const modelProvider = new agents.OpenAIProvider({ openAIClient: openai })
  const runner = new agents.Runner({ modelProvider, tracingDisabled: true })
  return { openai, anthropic: new Anthropic({ ...settings, baseURL: url }), agents, runner }
}

async function setUp(t, replies) {
  const server = await startScripted(t, replies, { apiKey: 'key' })
  return { ...server, ...(await clientsOf(server)) }
}

// What the model must be shown on the second step of LOOP.
function hasTheLoop(t, { messages }) {
  const [reply, ...results] = messages.slice(-3)
  t.alike([reply.reasoning_content, reply.content], ['I need both.', 'Looking.'])
  t.alike(
    results.map(({ role, tool_call_id, content }) => [role, tool_call_id, content]),
    reply.tool_calls.map(({ id }, index) => ['tool', id, `Sun in ${['Oslo', 'Rome'][index]}`])
  )
}

function weatherAgent(agents, execute, more) {
  const tool = agents.tool({
    name,
    description,
    parameters: z.object({ city: z.string() }),
    execute
  })
  return new agents.Agent({ name: 'Guide', instructions: 'Be brief.', tools: [tool], ...more })
}

async function anthropicLoop(anthropic, question, resultOf, more) {
  const tools = [{ name, description, input_schema: parameters }]
  const messages = [{ role: 'user', content: question }]
  for (let step = 0; step < 4; step++) {
    const body = { model: 'any', max_tokens: 400, messages, tools, ...more }
    const reply = await anthropic.messages.stream(body).finalMessage()
    if (reply.stop_reason !== 'tool_use') return reply
    const results = reply.content
      .filter(({ type }) => type === 'tool_use')
      .map(({ id, input }) => ({ type: 'tool_result', tool_use_id: id, content: resultOf(input) }))
    messages.push({ role: 'assistant', content: reply.content }, { role: 'user', content: results })
  }
}

test('a response is the same whole and streamed', {}, async (t) => {
  const { openai, seen } = await setUp(t, [{ reasoning: 'One two three four', text: 'It is so.' }])
  const body = {
    model: 'any',
    instructions: 'Be brief.',
    input: 'Why?',
    reasoning: { max_tokens: 2 }
  }
  const whole = await openai.responses.create(body)
  t.alike([whole.status, whole.output_text], ['completed', 'It is so.'])
  t.alike(whole.output[0].content, [{ type: 'reasoning_text', text: 'One two ' }])
  t.is(whole.usage.output_tokens_details.reasoning_tokens, 2)
  t.alike(
    seen[0].messages.map(({ role }) => role),
    ['system', 'user']
  )

  const stream = openai.responses.stream(body)
  const events = await collect(stream)
  const deltas = (type) => events.filter((each) => each.type === type).map(({ delta }) => delta)
  t.alike(deltas('response.reasoning_text.delta'), ['One ', 'two '])
  t.alike(deltas('response.output_text.delta'), ['It ', 'is ', 'so.'])
  t.alike(
    events.map((each) => each.sequence_number),
    [...events.keys()]
  )
  t.alike((await stream.finalResponse()).usage, whole.usage)

  const cut = await openai.responses.create({ ...body, max_output_tokens: 5 })
  t.alike([cut.status, cut.incomplete_details], ['incomplete', { reason: 'max_output_tokens' }])
  await t.exception(
    openai.responses.create({ ...body, previous_response_id: whole.id }),
    /400 previous_response_id is not supported.*whole history/
  )
})

test('a thought comes back from its text, its summary or its opaque value', {}, async (t) => {
  const { openai, seen } = await setUp(t, [{ reasoning: 'Hm, é.', text: 'Yes.' }])
  const asking = { model: 'any', include: ['reasoning.encrypted_content'] }
  const summarized = openai.responses.stream({
    ...asking,
    input: 'Hi',
    reasoning: { summary: 'auto' }
  })
  const [{ summary, encrypted_content }, answer] = (await summarized.finalResponse()).output
  const content = [{ type: 'reasoning_text', text: 'Hm, é.' }]
  for (const fields of [{ summary }, { encrypted_content }, { content }]) {
    const thought = { type: 'reasoning', ...fields }
    const input = [
      { role: 'user', content: 'Hi' },
      thought,
      answer,
      { role: 'user', content: 'So?' }
    ]
    await openai.responses.create({ ...asking, input })
    t.alike(seen.at(-1).messages[1], {
      role: 'assistant',
      content: 'Yes.',
      reasoning_content: 'Hm, é.'
    })
  }
})

for (const stream of [false, true]) {
  test(`the Agents SDK runs a tool loop with its defaults${stream ? ', streamed' : ''}`, {}, async (t) => {
    const { agents, runner, seen } = await setUp(t, LOOP)
    const agent = weatherAgent(agents, ({ city }) => `Sun in ${city}`, {
      modelSettings: { reasoning: { effort: 'low' } }
    })
    const result = await runner.run(agent, 'Oslo and Rome?', { stream })
    if (stream) await collect(result)
    t.is(result.finalOutput, 'Sunny in both.')
    hasTheLoop(t, seen[1])
  })
}

test('structured output is held to its schema in both APIs', {}, async (t) => {
  const { agents, anthropic, runner, model } = await setUp(t, [
    '{"city":"Oslo"}',
    '{"city":"Oslo"}',
    '{"city":1}'
  ])
  const prompts = promptsOf(model)
  const agent = new agents.Agent({ name: 'Guide', outputType: z.object({ city: z.string() }) })
  t.alike((await runner.run(agent, 'Where?')).finalOutput, { city: 'Oslo' })
  const body = {
    model: 'any',
    max_tokens: 99,
    messages: [{ role: 'user', content: 'Where?' }],
    output_config: { format: { type: 'json_schema', schema: parameters } }
  }
  t.is((await anthropic.messages.create(body)).content[0].text, '{"city":"Oslo"}')
  t.alike(
    prompts.map((prompt) => /JSON Schema.*city/.test(prompt)),
    [true, true]
  )
  await t.exception(anthropic.messages.stream(body).finalMessage(), /api_error/)
})

test('a message is the same whole and streamed, and is counted', {}, async (t) => {
  const { anthropic } = await setUp(t, [
    { reasoning: 'One two three four', text: 'It is so. END no' }
  ])
  const asking = {
    model: 'any',
    system: 'Be brief.',
    messages: [{ role: 'user', content: 'Why?' }]
  }
  const plain = { ...asking, max_tokens: 99, stop_sequences: ['no', ' END'] }
  const body = { ...plain, thinking: { type: 'enabled', budget_tokens: 2 } }
  const whole = await anthropic.messages.create(body)
  t.alike(
    whole.content.map((block) => block.thinking ?? block.text),
    ['One two ', 'It is so.']
  )
  t.alike([whole.stop_reason, whole.stop_sequence], ['stop_sequence', ' END'])
  const streamed = await anthropic.messages.stream(body).finalMessage()
  for (const key of ['content', 'usage', 'stop_reason']) t.alike(streamed[key], whole[key])
  t.is((await anthropic.messages.countTokens(asking)).input_tokens, whole.usage.input_tokens)

  t.alike((await anthropic.messages.create(plain)).content, [{ type: 'text', text: 'It is so.' }])
  t.is((await anthropic.messages.create({ ...body, max_tokens: 5 })).stop_reason, 'max_tokens')
  t.alike(
    (await collect(anthropic.models.list())).map(({ id }) => id),
    ['model']
  )
  const stranger = anthropic.withOptions({ apiKey: 'wrong' })
  await t.exception(stranger.messages.create(body), /401.*authentication_error/)
})

for (const display of ['summarized', 'omitted']) {
  test(`Anthropic's SDK runs a tool loop, with its thought ${display}`, {}, async (t) => {
    const { anthropic, seen } = await setUp(t, LOOP)
    const thinking = { type: 'adaptive', display }
    const { content } = await anthropicLoop(
      anthropic,
      'Oslo and Rome?',
      ({ city }) => `Sun in ${city}`,
      { thinking }
    )
    t.alike(
      [content[0].thinking, content[1].text],
      [display === 'omitted' ? '' : 'Now I know.', 'Sunny in both.']
    )
    hasTheLoop(t, seen[1])
  })
}

test('SmolLM3 streams a tool loop through both SDKs', {
  models: ['REASONER'],
  skip: !REASONER,
  timeout: 900_000
}, async (t) => {
  const model = await loadReasoner(t, { temp: undefined, seed: 1 })
  const server = await startServer(t, { model, budget: 'auto' })
  const { agents, anthropic, runner } = await clientsOf(server)
  const cities = []
  const execute = ({ city }) => cities.push(city) && 'Snow, and 7 degrees below zero'
  const question = 'What is the weather in Oslo?'

  const result = await runner.run(weatherAgent(agents, execute), question, { stream: true })
  const streamed = (await collect(result.toTextStream())).join('')
  t.ok(
    /snow/i.test(result.finalOutput) && streamed.endsWith(result.finalOutput),
    result.finalOutput
  )

  const more = { system: 'Be brief.', thinking: { type: 'enabled', budget_tokens: 64 } }
  const { content, usage } = await anthropicLoop(anthropic, question, execute, more)
  t.ok(/snow/i.test(content.at(-1).text), JSON.stringify(content))
  t.ok(usage.output_tokens_details.thinking_tokens <= 64 && usage.cache_read_input_tokens > 0)
  t.alike(cities, ['Oslo', 'Oslo'])
})
