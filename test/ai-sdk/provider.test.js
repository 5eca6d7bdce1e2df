// Through the real `ai` package.
const brittle = require('brittle')
const path = require('node:path')
const { embeddingModel, thinkcap } = require('thinkcap/ai-sdk')
const testing = require('thinkcap/testing')
const { z } = require('zod')
const { SEEING_WORDS, randomProjector, randomSoundProjector } = require('../fixtures/attachments')
const { chain, randomModel, scriptedModel } = require('../fixtures/models')
const { png } = require('../fixtures/pictures')
const { tone, wav } = require('../fixtures/sounds')
const { EOS } = require('../fixtures/vocabulary')
const {
  Llm,
  ROOT,
  ENDLESS,
  THINKER,
  collect,
  fails,
  fileOf,
  load,
  loadScript,
  promptsOf,
  vendoredTemplate
} = require('../helpers')
const { exec } = require('../helpers/processes')

const skip = Number.parseInt(process.versions.node, 10) < 22 && !process.env.CI
const test = (title, body) =>
  brittle(`${title} (Node 22)`, { skip }, async (t) => body(t, await import('ai')))

// A model that calls the tool `weather`, or failing that answers; and the prompts that it is given.
async function loadCaller(t, args, answer) {
  const call = `\n{"name": "weather", "arguments": ${args}}\n`
  const script = {
    '\n': ['<tool_call>', answer],
    ...chain('<tool_call>', call, '</tool_call>', EOS)
  }
  const llm = await loadScript(t, script, {
    chat_template: vendoredTemplate('Qwen-Qwen3-0.6B'),
    force_reasoning: false
  })
  const prompts = []
  const run = (prompt, options) => prompts.push(prompt) && llm.run(prompt, options)
  return { llm, model: thinkcap({ load: () => llm.load(), run }), prompts }
}

test('text, reasoning and usage, from a model that the first call loads', async (t, ai) => {
  const llm = new Llm({ files: { model: await fileOf(t, scriptedModel(THINKER)) } })
  t.teardown(() => llm.unload())
  const model = thinkcap(llm, { budgets: { low: 4 } })
  const result = await ai.generateText({ model, prompt: 'Hi', reasoning: 'low' })
  t.alike([result.text, result.reasoningText, result.finishReason], ['Forty-two.', 'abab', 'stop'])
  t.is(result.usage.outputTokenDetails.reasoningTokens, 4)
  t.is(result.usage.inputTokens, await llm.countTokens('Hi'))
  await fails(t, () => thinkcap(llm, { budgets: { hihg: 1 } }), 'INVALID_ARGUMENT', /'high'/)
})

test('reasoning levels are the efforts of the same names, and provider options come first', async (t, ai) => {
  const model = thinkcap(await loadScript(t, THINKER, { reasoning_budget: 5 }))
  const ending = async (options) => {
    const { providerMetadata } = await ai.generateText({ model, prompt: 'Hi', ...options })
    const { reasoningEnd, reasoningTokens } = providerMetadata.thinkcap
    return reasoningEnd === 'budget' ? reasoningTokens : reasoningEnd
  }
  const levels = { none: 0, minimal: 64, medium: 256, high: 'loop', max: 'loop' }
  for (const [reasoning, expected] of Object.entries(levels)) {
    t.is(await ending({ reasoning }), expected)
  }
  t.is(await ending({}), 5)
  t.is(
    await ending({ reasoning: 'low', providerOptions: { thinkcap: { reasoning_budget: 7 } } }),
    7
  )
  t.is(
    await ending({ providerOptions: { thinkcap: { reasoning_budget: { seconds: 0 } } } }),
    'time'
  )
  const cut = await ai.generateText({ model, prompt: 'Hi', reasoning: 'max', maxOutputTokens: 40 })
  t.alike([cut.text, cut.providerMetadata.thinkcap.reasoningEnd], ['Forty-two.', 'reserve'])
  const short = await ai.generateText({ model, prompt: 'Hi', maxOutputTokens: 1 })
  t.alike([short.finishReason, short.usage.outputTokens], ['length', 1])
})

test('one reply may make several calls, unless the config says otherwise', async (t, ai) => {
  const toolCalls = ['Oslo', 'Lima'].map((city) => ({ name: 'weather', arguments: { city } }))
  const tools = { weather: ai.tool({ inputSchema: z.object({ city: z.string() }) }) }
  const callsUnder = async (config) => {
    const model = thinkcap(testing.scriptedModel([{ toolCalls }], { config }))
    return (await ai.generateText({ model, tools, prompt: 'Both?' })).toolCalls.length
  }
  t.alike([await callsUnder({}), await callsUnder({ parallel_tool_calls: false })], [2, 1])
})

test('a stream has reasoning parts, and then text parts', async (t, ai) => {
  const model = thinkcap(await loadScript(t, THINKER, { reasoning_budget: 1 }))
  const parts = await collect(ai.streamText({ model, prompt: 'Hi' }).fullStream)
  t.alike(
    parts.slice(2, -2).map(({ type, text }) => text ?? type),
    ['reasoning-start', 'a', 'reasoning-end', 'text-start', 'Forty', '-two.', 'text-end']
  )
})

test('a tool is called, and its result goes back to the model', async (t, ai) => {
  const { model, prompts } = await loadCaller(t, '{"city": "Oslo"}', 'Sunny.')
  for (const generate of [ai.generateText, ai.streamText]) {
    const result = await generate({
      model,
      prompt: 'Weather?',
      tools: {
        weather: ai.tool({ inputSchema: z.object({ city: z.string() }), execute: (input) => input })
      },
      stopWhen: ai.stepCountIs(3),
      prepareStep: ({ stepNumber }) =>
        stepNumber === 0
          ? { toolChoice: { type: 'tool', toolName: 'weather' } }
          : { providerOptions: { thinkcap: { logit_bias: { '<tool_call>': false } } } }
    })
    t.is(await result.text, 'Sunny.')
    t.is((await result.steps)[0].finishReason, 'tool-calls')
    const [request, reply] = prompts.at(-1).slice(-2)
    t.alike([reply.tool_call_id, reply.content], [request.tool_calls[0].id, '{"city":"Oslo"}'])
  }
})

test('structured output follows the reasoning', async (t, ai) => {
  const script = { ...THINKER, ...chain('</think>', '{"prime":', 'false', '}', EOS) }
  const { output, reasoningText } = await ai.generateText({
    model: thinkcap(await loadScript(t, script, { reasoning_budget: 2 })),
    prompt: 'Hi',
    output: ai.Output.object({ schema: z.object({ prime: z.boolean() }) })
  })
  t.alike([output, reasoningText], [{ prime: false }, 'ab'])
})

test('with tools and structured output, the call comes first, and the model sees the schema', async (t, ai) => {
  const { llm, model } = await loadCaller(t, '{}', '{"sunny":true}')
  const prompts = promptsOf(llm)
  const schema = z.object({ sunny: z.boolean().describe('No cloud in sight') })
  const { output, steps } = await ai.generateText({
    model,
    prompt: 'Weather?',
    tools: { weather: ai.tool({ inputSchema: z.object({}), execute: () => 'sun' }) },
    output: ai.Output.object({ schema, name: 'Forecast', description: 'For today' }),
    stopWhen: ai.stepCountIs(3),
    prepareStep: ({ stepNumber }) =>
      stepNumber > 0
        ? { providerOptions: { thinkcap: { logit_bias: { '<tool_call>': false } } } }
        : {}
  })
  t.alike([steps[0].toolCalls.length, output], [1, { sunny: true }])
  t.ok(/No cloud in sight.*Forecast.*For today/s.test(prompts[0]))
})

test('an abort ends the run, and an error keeps its code', async (t, ai) => {
  const llm = await loadScript(t, THINKER, ENDLESS)
  const options = { model: thinkcap(llm), prompt: 'Hi' }
  const abortSignal = AbortSignal.timeout(50)
  t.is(
    await ai.generateText({ ...options, abortSignal }).catch((error) => error),
    abortSignal.reason
  )

  const controller = new AbortController()
  let last
  for await (last of ai.streamText({ ...options, abortSignal: controller.signal }).fullStream) {
    if (last.type === 'reasoning-delta') controller.abort()
  }
  t.is(last.type, 'abort')
  t.is((await ai.generateText({ ...options, reasoning: 'none' })).text, 'Forty-two.')

  const broken = { ...options, providerOptions: { thinkcap: { grammar: '(' } }, onError() {} }
  await fails(t, ai.generateText(broken), 'INVALID_GRAMMAR')
  const parts = await collect(ai.streamText(broken).fullStream)
  t.is(parts.find((part) => part.type === 'error').error.code, 'INVALID_GRAMMAR')
})

test('the example runs', async (t) => {
  const file = await fileOf(t, scriptedModel(THINKER))
  const { stdout } = await exec([process.execPath, path.join(ROOT, 'examples/ai-sdk.mjs'), file])
  t.is(stdout, 'Forty-two.\n(after 128 tokens of reasoning)\n')
})

test("the model sees an image in a tool's result", async (t, ai) => {
  const files = {
    model: await fileOf(t, randomModel('llama', { words: SEEING_WORDS })),
    projectionModel: await fileOf(t, randomProjector('idefics3'))
  }
  const model = thinkcap(await load(t, files.model, { predict: 24 }, { files }))
  const textAfter = async (shade) => {
    const data = { type: 'data', data: png(48, 32, (x) => [shade, 5 * x, 255 - shade]) }
    const output = { type: 'content', value: [{ type: 'file', mediaType: 'image/png', data }] }
    const call = { toolCallId: 'c1', toolName: 'screenshot' }
    const messages = [
      { role: 'user', content: 'What is on the screen?' },
      { role: 'assistant', content: [{ type: 'tool-call', ...call, input: {} }] },
      { role: 'tool', content: [{ type: 'tool-result', ...call, output }] }
    ]
    return (await ai.generateText({ model, messages })).text
  }
  t.not(await textAfter(0), await textAfter(255))
})

test('the model hears a file of sound', async (t, ai) => {
  const files = {
    model: await fileOf(t, randomModel('llama')),
    projectionModel: await fileOf(t, randomSoundProjector('gemma4ua'))
  }
  const model = thinkcap(await load(t, files.model, { predict: 24 }, { files }))
  const textAfter = async (pitch) => {
    const content = [{ type: 'file', mediaType: 'audio/wav', data: wav(tone(1, { pitch })) }]
    return (await ai.generateText({ model, messages: [{ role: 'user', content }] })).text
  }
  t.not(await textAfter(220), await textAfter(900))
})

test('dimensions shortens the vectors, which keep their length of 1', async (t) => {
  const model = embeddingModel({
    load: async () => {},
    embed: async () => [Float32Array.of(3, 4, 12)]
  })
  const { embeddings, warnings } = await model.doEmbed({ values: ['a'], dimensions: 2 })
  t.alike([embeddings, warnings], [[[Math.fround(0.6), Math.fround(0.8)]], []])
  await fails(t, model.doEmbed({ values: ['a'], dimensions: 4 }), 'INVALID_ARGUMENT', /1 to 3/)
})
