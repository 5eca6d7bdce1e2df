// The server through the real `openai` package and the AI SDK's provider; and an Embedder in the SDK.
const brittle = require('brittle')
const { embeddingModel, rerankingModel, thinkcap } = require('thinkcap/ai-sdk')
const { z } = require('zod')
const { documents, query } = require('../fixtures/minilm-reference.json')
const {
  THINKER,
  collect,
  loadEmbedder,
  loadRandom,
  loadScript,
  needsEmbedders
} = require('../helpers')
const { REASONER, loadReasoner } = require('../helpers/reasoner')
const { WEATHER, loadCaller, startServer } = require('../helpers/server')

const isOld = Number.parseInt(process.versions.node, 10) < 22 && !process.env.CI
const test = (title, { skip, ...options }, body) =>
  brittle(`${title} (Node 22)`, { skip: skip || isOld, ...options }, body)

const messages = [{ role: 'user', content: 'Hi' }]
const tools = {
  weather: {
    description: WEATHER.function.description,
    inputSchema: z.object({ city: z.string() })
  }
}

async function clientsOf(t, options) {
  const { baseURL, post } = await startServer(t, { ...options, apiKey: 'key' })
  const [{ OpenAI }, { createOpenAICompatible }, ai] = await Promise.all(
    ['openai', '@ai-sdk/openai-compatible', 'ai'].map((name) => import(name))
  )
  const settings = { baseURL, apiKey: 'key' }
  return {
    ai,
    openai: new OpenAI({ ...settings, maxRetries: 0 }),
    provider: createOpenAICompatible({
      ...settings,
      name: 'local',
      includeUsage: true,
      supportsStructuredOutputs: true
    }),
    post: (path, body) => post(path, body, { headers: { authorization: 'Bearer key' } })
  }
}

test('a chat, whole and streamed, with reasoning, usage and logprobs', {}, async (t) => {
  const { ai, openai, provider } = await clientsOf(t, {
    model: await loadScript(t, THINKER),
    budget: 4
  })
  const body = { model: 'any', messages, logprobs: true, top_logprobs: 2 }
  const whole = await openai.chat.completions.create(body)
  const [{ message, logprobs, finish_reason }] = whole.choices
  t.alike(
    [message.content, message.reasoning_content, finish_reason],
    ['Forty-two.', 'abab', 'stop']
  )
  t.alike(
    logprobs.content.map((each) => [each.token, each.top_logprobs.length]),
    [
      ['Forty', 2],
      ['-two.', 2]
    ]
  )

  const stream = openai.chat.completions.stream({
    ...body,
    stream_options: { include_usage: true }
  })
  const { choices, usage } = await stream.finalChatCompletion()
  t.alike(
    [choices[0].message.content, choices[0].logprobs.content],
    [message.content, logprobs.content]
  )
  t.alike(
    [usage.prompt_tokens_details.cached_tokens, usage.completion_tokens_details.reasoning_tokens],
    [whole.usage.prompt_tokens, 4]
  )

  const cut = await openai.chat.completions.create({
    model: 'any',
    messages,
    max_tokens: 2,
    reasoning_budget: -1,
    n: 2
  })
  t.alike(
    cut.choices.map((each) => each.finish_reason),
    ['length', 'length']
  )
  await t.exception(openai.chat.completions.create({ model: 'any', messages: [] }), /400 Expected/)
  t.alike(
    (await collect(openai.models.list())).map(({ id }) => id),
    ['model']
  )

  const streamed = ai.streamText({ model: provider('any'), prompt: 'Hi' })
  t.alike([await streamed.text, await streamed.reasoningText], ['Forty-two.', 'abab'])
  t.is((await streamed.usage).outputTokenDetails.reasoningTokens, 4)
})

test("a tool call's arguments stream", {}, async (t) => {
  const model = await loadCaller(t)
  const { ai, openai, provider } = await clientsOf(t, { model })
  const stream = openai.chat.completions.stream({ model: 'any', messages, tools: [WEATHER] })
  const pieces = (await collect(stream)).flatMap(({ choices }) => choices[0].delta.tool_calls ?? [])
  const [{ message, finish_reason }] = (await stream.finalChatCompletion()).choices
  t.ok(pieces.length > 1)
  t.alike(
    [JSON.parse(message.tool_calls[0].function.arguments), finish_reason],
    [{ city: 'Oslo' }, 'tool_calls']
  )

  const result = { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'sun' }
  const next = {
    model: 'any',
    messages: [...messages, message, result],
    tools: [WEATHER],
    logit_bias: { '<tool_call>': -100 }
  }
  t.is((await openai.chat.completions.create(next)).choices[0].message.content, 'Sunny.')

  for (const each of [provider('any'), thinkcap(model)]) {
    const streamed = ai.streamText({ model: each, prompt: 'Hi', tools })
    t.ok(
      (await collect(streamed.fullStream)).filter(({ type }) => type === 'tool-input-delta')
        .length > 1
    )
    t.alike((await streamed.toolCalls)[0].input, { city: 'Oslo' })
  }
})

test('completions, and a response format', {}, async (t) => {
  const model = await loadRandom(t)
  const { ai, openai, provider } = await clientsOf(t, { model })
  const { text } = await (
    await model.complete('ab', { generationParams: { predict: 16 } })
  ).result()
  const { choices } = await openai.completions.create({
    model: 'any',
    prompt: ['ab', [97, 98]],
    logprobs: 1,
    echo: true
  })
  t.alike(
    choices.map((each) => each.text),
    [`ab${text}`, `ab${text}`]
  )
  t.alike(
    [choices[0].logprobs.tokens.join(''), choices[0].logprobs.text_offset[2]],
    [`ab${text}`, 2]
  )
  const stream = await openai.completions.create({ model: 'any', prompt: 'ab', stream: true })
  t.is((await collect(stream)).map((chunk) => chunk.choices[0].text).join(''), text)

  const output = ai.Output.object({ schema: z.object({ size: z.literal('big') }) })
  const providerOptions = { local: { reasoning_budget: 0 } }
  t.alike(
    (await ai.generateText({ model: provider('any'), prompt: 'Hi', output, providerOptions }))
      .output,
    { size: 'big' }
  )
})

test('embeddings and reranking, served and direct', needsEmbedders, async (t) => {
  const [embedder, reranker] = [
    await loadEmbedder(t, 'embedder'),
    await loadEmbedder(t, 'reranker')
  ]
  const { ai, openai, post, provider } = await clientsOf(t, { embedder, reranker })
  const expected = [...(await embedder.embed([query]))[0]]
  const { data, usage } = await openai.embeddings.create({ model: 'any', input: query })
  t.alike([[...data[0].embedding], usage.prompt_tokens], [expected, 10])
  for (const model of [provider.embeddingModel('any'), embeddingModel(embedder)]) {
    t.alike((await ai.embed({ model, value: query })).embedding, expected)
  }
  const { error } = await post('embeddings', { input: [[9906, 1917]] })
  t.ok(/input.*check_embedding_ctx_length=False/.test(error.message), error.message)
  const { results } = await post('rerank', { query, documents, top_n: 1, return_documents: true })
  t.alike(
    results.map(({ index, document }) => [index, document.text]),
    [[1, documents[1]]]
  )
  t.alike(
    (await ai.rerank({ model: rerankingModel(reranker), query, documents, topN: 1 }))
      .rerankedDocuments,
    [documents[1]]
  )
})

test('SmolLM3 answers, calls a tool and fills a schema through both clients', {
  models: ['REASONER'],
  skip: !REASONER,
  timeout: 300_000
}, async (t) => {
  const model = await loadReasoner(t, { system_prompt: 'You are concise.', predict: 200 })
  const { ai, openai, provider } = await clientsOf(t, { model, budget: 0 })
  const asking = (content) => ({ model: 'any', messages: [{ role: 'user', content }] })
  const { choices, usage } = await openai.chat.completions.create({
    ...asking('What is 6 times 7?'),
    thinking: { budget_tokens: 48 }
  })
  const thought = usage.completion_tokens_details.reasoning_tokens
  t.ok(
    /42/.test(choices[0].message.content) && thought > 0 && thought <= 48,
    JSON.stringify(choices[0].message)
  )

  const stream = openai.chat.completions.stream({
    ...asking('What is the weather in Oslo?'),
    tools: [WEATHER]
  })
  const [call] = (await stream.finalChatCompletion()).choices[0].message.tool_calls
  t.alike(JSON.parse(call.function.arguments), { city: 'Oslo' })

  const output = ai.Output.object({ schema: z.object({ capital: z.string() }) })
  const prompt = 'What is the capital of France?'
  t.alike((await ai.generateText({ model: provider('any'), prompt, output })).output, {
    capital: 'Paris'
  })
})
