// One suite for every ChatModel, so that they cannot drift apart.
const test = require('brittle')
const path = require('node:path')
const { Duplex, PassThrough } = require('node:stream')
const { scriptedModel } = require('thinkcap/testing')
const { connect, serve } = require('thinkcap/worklet')
const { z } = require('zod')
const models = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { Llm, ask, collect, fails, fileOf, firstChunk, vendoredTemplate } = require('../helpers')

const call = (city) => `\n{"name": "weather", "arguments": {"city": "${city}"}}\n`
const { chain } = models

// Each behaviour, as the weights of a real model and as a script.
const THINKS = {
  weights: chain(
    '<|assistant|>',
    '<think>',
    'Let ',
    'me ',
    'see.',
    '</think>',
    'Forty ',
    'two.',
    EOS
  ),
  script: () => ({ reasoning: 'Let me see.', text: 'Forty two.' })
}
const RAMBLES = {
  weights: { ...chain('<|assistant|>', 'on ', 'and '), 'and ': 'on ' },
  config: { reasoning_budget: -1, n_discarded: 64 },
  script: () => 'on and '.repeat(10_000)
}
const CHOOSES = { weights: { '"': 'n' }, script: () => 'no' }
// The template ends its prompt in a token that tells whether a tool has answered.
const TOOLS_TEMPLATE = `${vendoredTemplate('Qwen-Qwen3-0.6B')}{{ '@' if add_generation_prompt and messages[-1].role == 'tool' }}`
const CALLS = {
  weights: {
    '\n': ['<tool_call>', 'Sunny.'],
    '@': 'Sunny.',
    ...chain('<tool_call>', call('Oslo'), '</tool_call>', EOS)
  },
  config: { chat_template: TOOLS_TEMPLATE, force_reasoning: false },
  script: ({ messages }) =>
    messages.at(-1).role === 'tool'
      ? 'Sunny.'
      : { toolCalls: [{ name: 'weather', arguments: { city: 'Oslo' } }] }
}

async function real(t, { weights, config }) {
  const files = { model: await fileOf(t, models.scriptedModel(weights)) }
  return new Llm({ files, config: { device: 'cpu', threads: 1, temp: 0, ...config } })
}

const KINDS = {
  Llm: real,
  async worklet(t, behaviour) {
    const [up, down] = [new PassThrough(), new PassThrough()]
    serve(await real(t, behaviour), Duplex.from({ readable: up, writable: down }))
    return connect(Duplex.from({ readable: down, writable: up }))
  },
  scripted: (_, { script, config }) => scriptedModel(script, { config, delay: 1 })
}

const QUESTION = { role: 'user', content: 'Weather in Oslo?' }
const weather = (execute, parameters = z.object({ city: z.string() })) =>
  Llm.tool({ name: 'weather', description: 'The forecast', parameters, execute })
const rolesOf = (messages) => messages.flatMap(({ role }) => role ?? [])

for (const [kind, make] of Object.entries(KINDS)) {
  const loaded = async (t, behaviour) => {
    const model = await make(t, behaviour)
    t.teardown(() => model.unload())
    await fails(t, model.run('Hi'), 'NOT_LOADED')
    await model.load()
    return model
  }

  test(`${kind}: a reply has chunks, events, a message and stats`, async (t) => {
    const response = await (await loaded(t, THINKS)).run('Hi')
    t.is((await collect(response)).join(''), '<think>Let me see.</think>Forty two.')
    const types = (await collect(response.events())).map(({ type }) => type)
    t.alike(
      [...new Set(types)].filter((type) => type !== 'prefill'),
      ['reasoning', 'reasoning-end', 'text']
    )
    const { message, stats } = await response.result()
    t.alike(message, { role: 'assistant', content: 'Forty two.', reasoning_content: 'Let me see.' })
    t.alike([stats.stopReason, stats.reasoningEnd, stats.reasoningTokens], ['eos', 'natural', 3])
  })

  test(`${kind}: budgets, stop strings, batches and bad options`, async (t) => {
    const model = await loaded(t, THINKS)
    const cut = await ask(model, 'Hi', { reasoning_budget: 1 })
    t.alike(
      [cut.reasoning.trim(), cut.text, cut.stats.reasoningEnd],
      ['Let', 'Forty two.', 'budget']
    )
    t.is((await ask(model, 'Hi', { reasoning_budget: 0 })).reasoning, '')
    const stopped = await ask(model, 'Hi', { stop: ['two'] })
    t.alike([stopped.text, stopped.stats.stopReason], ['Forty ', 'antiprompt'])
    t.alike(
      (await ask(model, [[QUESTION], [QUESTION]])).map(({ id }) => id),
      ['0', '1']
    )
    await fails(t, ask(model, 'Hi', { tmep: 1 }), 'INVALID_ARGUMENT', /temp/)
    t.is(await model.detokenize(await model.tokenize('é 😀')), 'é 😀')
  })

  test(`${kind}: choose gives the likeliest choice, and can be cancelled`, async (t) => {
    const model = await loaded(t, CHOOSES)
    const { choice, probabilities } = await model.choose('Hi', ['yes', 'no'])
    t.alike([choice, Object.values(probabilities).map(Math.round)], ['no', [0, 1]])
    await fails(t, model.choose('Hi', []), 'INVALID_ARGUMENT')
    await model.suspend()
    const stop = new AbortController()
    const waiting = model.choose('Hi', ['yes', 'no'], { signal: stop.signal })
    stop.abort()
    await fails(t, waiting, 'CANCELLED')
  })

  test(`${kind}: max_seconds ends a reply`, async (t) => {
    const { stats } = await ask(await loaded(t, RAMBLES), 'Hi', { max_seconds: 0.05 })
    t.is(stats.stopReason, 'timeLimit')
  })

  test(`${kind}: a cancel ends a started run, and rejects a waiting one`, async (t) => {
    const model = await loaded(t, RAMBLES)
    t.is((await ask(model, 'Hi', { predict: 3 })).stats.stopReason, 'predictionLimit')
    const [started, waiting] = [await model.run('Hi'), await model.run('Hi')]
    await firstChunk(started)
    await fails(t, model.run('Hi', { rejectWhenBusy: true }), 'RUN_BUSY')
    await model.cancel()
    t.is((await started.result()).stats.stopReason, 'cancelled')
    await fails(t, waiting.result(), 'CANCELLED')
  })

  test(`${kind}: a conversation grows, rewinds, and outlives a load only if saved`, async (t) => {
    const model = await loaded(t, THINKS)
    const [kept, saved] = [path.join(await t.tmp(), 'kept'), path.join(await t.tmp(), 'saved')]
    for (const turn of ['One', 'Two']) {
      await ask(model, turn, {}, { cacheKey: kept })
      await ask(model, turn, {}, { cacheKey: saved, saveCacheToDisk: true })
    }
    t.alike(rolesOf(await model.messages(kept)), ['user', 'assistant', 'user', 'assistant'])
    await model.rewind(saved, -1)
    await fails(t, model.rewind(saved, 9), 'INVALID_ARGUMENT')
    await model.unload()
    await model.load()
    t.alike(await model.messages(kept), [])
    t.alike(
      (await model.messages(saved)).map(({ content }) => content),
      ['One', 'Forty two.', 'Two']
    )
  })

  test(`${kind}: act runs the tool with its typed arguments, and keeps the turn`, async (t) => {
    const model = await loaded(t, CALLS)
    const cacheKey = path.join(await t.tmp(), 'chat')
    const shouted = z.object({ city: z.string().transform((city) => city.toUpperCase()) })
    const response = await model.act(
      [weather(({ city }) => ({ city, sun: true }), shouted), QUESTION],
      { cacheKey }
    )
    const { text, messages, toolCalls, steps } = await response.result()
    t.alike(
      [text, rolesOf(messages), steps.length],
      ['Sunny.', ['assistant', 'tool', 'assistant'], 2]
    )
    t.alike(messages[1], {
      role: 'tool',
      tool_call_id: toolCalls[0].id,
      content: '{"city":"OSLO","sun":true}'
    })
    const types = (await collect(response.events())).map(({ type }) => type)
    t.alike(
      types.filter((type) => /^(tool-call|tool-result|text)$/.test(type)),
      ['tool-call', 'tool-result', 'text']
    )
    t.alike((await model.messages(cacheKey)).slice(0, 4), [QUESTION, ...messages])
  })

  test(`${kind}: a tool's error, and arguments that do not fit, go to the model`, async (t) => {
    const model = await loaded(t, CALLS)
    const resultOf = async (tool) =>
      (await (await model.act([tool, QUESTION])).result()).messages[1].content
    t.is(
      await resultOf(weather(() => Promise.reject(new Error('No signal')))),
      '{"success":false,"error":"No signal"}'
    )
    const strict = z.object({ city: z.string().refine((city) => city !== 'Oslo', 'Not there') })
    t.ok(/Not there/.test(await resultOf(weather(() => t.fail('it ran'), strict))))
    await fails(t, model.act([weather(undefined), QUESTION]), 'INVALID_ARGUMENT', /execute/)
  })

  test(`${kind}: the last step does not call, and a cancel reaches the tool`, async (t) => {
    const model = await loaded(t, CALLS)
    const last = await model.act([weather(() => t.fail('it ran')), QUESTION], { maxSteps: 1 })
    t.absent((await last.await()).join('').includes('<tool_call>'))

    const cacheKey = path.join(await t.tmp(), 'chat')
    let given
    const hangs = weather((_, { signal }) => {
      given = signal
      model.cancel()
      return new Promise(() => {})
    })
    const { stats } = await (await model.act([hangs, QUESTION], { cacheKey })).result()
    t.alike([given.aborted, stats.stopReason], [true, 'cancelled'])
    t.alike(rolesOf(await model.messages(cacheKey)), ['user', 'assistant', 'tool'])
  })
}

test('the calls of one step run at once, and their results keep their order', async (t) => {
  const toolCalls = ['Oslo', 'Lima'].map((city) => ({ name: 'weather', arguments: { city } }))
  const model = scriptedModel([{ toolCalls }, 'Both.', new Error('Boom')])
  await model.load()
  let release
  const waits = ({ city }) =>
    city === 'Oslo'
      ? new Promise((resolve) => {
          release = resolve
        })
      : release('snow')
  await (await model.act([weather(waits), QUESTION])).result()
  t.alike(
    model.requests[1].messages.slice(2).map(({ content }) => content),
    ['snow', 'Done.']
  )
  await fails(t, ask(model, 'Hi'), 'BACKEND_FAILED', /Boom/)
  await fails(t, ask(model, 'Hi'), 'BACKEND_FAILED', /all of its 3 replies/)
})
