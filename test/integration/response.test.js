const test = require('brittle')
const { chain } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const {
  BRIEF,
  ENDLESS,
  THINKER,
  abortable,
  ask,
  collect,
  fails,
  firstChunk,
  loadRandom,
  loadScript,
  recorder
} = require('../helpers')

const CHUNKS = ['<think>', 'Hm', 'm.', '</think>', 'Forty', '-two.']

test('every way to read a response gives all of it, however late', async (t) => {
  const response = await (await loadScript(t, BRIEF)).run('Hi')
  const heard = []
  t.is(
    response.onUpdate((chunk) => heard.push(chunk)),
    response
  )
  t.alike(await collect(response), CHUNKS)
  t.alike(await collect(response.iterate()), CHUNKS)
  t.alike(await response.await(), CHUNKS)
  response.onUpdate((chunk) => heard.push(chunk))
  t.alike(heard, [...CHUNKS, ...CHUNKS])
  t.alike(
    await new Promise((resolve) => response.onError(t.fail).onCancel(t.fail).onFinish(resolve)),
    CHUNKS
  )
})

test('events and the result tell the parts apart', async (t) => {
  const response = await (await loadScript(t, BRIEF)).run('Hi')
  t.is(response.stats, null)
  t.alike(await collect(response.events()), [
    { type: 'prefill', done: 0, total: 10 },
    { type: 'prefill', done: 10, total: 10 },
    { type: 'reasoning', text: 'Hm' },
    { type: 'reasoning', text: 'm.' },
    { type: 'reasoning-end', reason: 'natural' },
    { type: 'text', text: 'Forty' },
    { type: 'text', text: '-two.' }
  ])
  const {
    stats: { TTFT, TPS, ppTPS, ...counts },
    ...result
  } = await response.result()
  t.alike(result, {
    text: 'Forty-two.',
    reasoning: 'Hmm.',
    toolCalls: [],
    message: { role: 'assistant', content: 'Forty-two.', reasoning_content: 'Hmm.' },
    warnings: []
  })
  t.ok(TTFT > 0 && TPS > 0 && ppTPS > 0)
  t.alike(counts, {
    visionEncodeMs: 0,
    promptTokens: 10,
    cachedPromptTokens: 0,
    generatedTokens: 6,
    reasoningTokens: 2,
    trialTokens: 0,
    draftTokens: 0,
    acceptedDraftTokens: 0,
    CacheTokens: 16,
    contextSlides: 0,
    shortenedResults: 0,
    stopReason: 'eos',
    reasoningEnd: 'natural',
    backendDevice: 'cpu'
  })
})

test('chunks are whole characters, though tokens are single bytes', async (t) => {
  const bytes = [...Buffer.from('😀'), 0xff, ...Buffer.from('é')]
  const script = new Map([
    ['<|assistant|>', bytes[0]],
    ...bytes.map((byte, i) => [byte, bytes[i + 1] ?? EOS])
  ])
  const model = await loadScript(t, script)
  t.alike(await (await model.run('Hi')).await(), ['😀', '\uFFFD', 'é'])
  t.is((await ask(model, 'Hi', { predict: 2, reasoning_budget: -1 })).text, '')
})

test('a stop string ends the answer before it, across tokens', async (t) => {
  const model = await loadScript(t, BRIEF)
  const { text, stats } = await ask(model, 'Hi', { stop: ['never', 'ty-t'] })
  t.alike([text, stats.stopReason], ['For', 'antiprompt'])
  t.is((await ask(model, 'Hi', { reverse_prompt: 'never, two' })).text, 'Forty-')
  t.is((await ask(model, 'Hi', { stop: 'two.!' })).text, 'Forty-two.')
})

test("a run's parameters override the config for that run alone", async (t) => {
  const model = await loadScript(t, BRIEF, { predict: '5', reasoning_budget: -1 })
  t.is((await ask(model, 'Hi', { predict: -1 })).text, 'Forty-two.')
  t.is((await ask(model, 'Hi', { predict: 0 })).stats.generatedTokens, 0)
  const { text, stats } = await ask(model, 'Hi')
  t.alike([text, stats.stopReason], ['Forty', 'predictionLimit'])
})

test('every sampling parameter reaches the sampler', async (t) => {
  const model = await loadRandom(t, {
    temp: 8,
    top_k: 0,
    top_p: 1,
    min_p: 0,
    predict: 30,
    seed: 1,
    grammar: 'root ::= [a-z]{30}'
  })
  const text = async (params) => (await ask(model, 'Hi', params)).text
  const [sampled, greedy] = [await text({}), await text({ temp: 0 })]
  t.is(await text({}), sampled, 'the same seed gives the same text')
  t.not(await text({ seed: 2 }), sampled)
  t.not(await text({ seed: -1 }), await text({ seed: -1 }))
  t.not(sampled, greedy)
  for (const params of [{ top_k: 1 }, { top_p: 0 }, { min_p: 1 }]) t.is(await text(params), greedy)
  for (const key of ['repeat_penalty', 'presence_penalty', 'frequency_penalty']) {
    t.not(await text({ temp: 0, [key]: 50 }), greedy, key)
    t.is(await text({ temp: 0, [key]: 50, repeat_last_n: 0 }), greedy)
  }
  t.is(await text({ logit_bias: { 113: 1000 } }), 'q'.repeat(30))
  t.absent((await text({ temp: 0, logit_bias: [[greedy[0], false]] })).includes(greedy[0]))
  await fails(t, text({ logit_bias: { 99999: 1 } }), 'INVALID_ARGUMENT', /token id/)
})

test('a started run that is cancelled ends normally, with what it has', async (t) => {
  const model = await loadScript(t, THINKER, ENDLESS)
  for (const way of ['response', 'model', 'signal', 'iterator', 'unload']) {
    const signal = abortable()
    const response = await model.run('Hi', { signal })
    const cancelled = new Promise((resolve) => response.onCancel(resolve))
    await firstChunk(response)
    if (way === 'response') await response.cancel()
    if (way === 'model') await model.cancel()
    if (way === 'signal') signal.abort()
    if (way === 'iterator') for await (const _ of response) break
    if (way === 'unload') await model.unload()
    await cancelled
    t.is((await response.result()).stats.stopReason, 'cancelled', way)
    t.is((await response.await())[0], '<think>')
    t.is(signal.listeners.size, 0)
  }
})

test('a cancel in the same tick as the run is not lost', async (t) => {
  const model = await loadScript(t, THINKER, ENDLESS)
  for (let round = 0; round < 20; round++) {
    const [started, waiting] = [model.run('Hi'), model.run('Hi')]
    model.cancel()
    t.is((await (await started).result()).stats.stopReason, 'cancelled')
    await fails(t, (await waiting).result(), 'CANCELLED')
  }
  await fails(t, model.run('Hi', { signal: { ...abortable(), aborted: true } }), 'CANCELLED')
})

test('a failed run reports to each reader, and the model goes on', async (t) => {
  const model = await loadScript(t, BRIEF, { ctx_size: 64 })
  const response = await model.run('x'.repeat(100))
  const counts = /108 tokens, and the context holds 64/
  for (const read of [
    response.await(),
    response.result(),
    collect(response),
    collect(response.events())
  ].map((each) => each.catch((error) => error))) {
    await fails(t, Promise.reject(await read), 'CONTEXT_OVERFLOW', counts)
  }
  t.is((await new Promise((resolve) => response.onError(resolve))).code, 'CONTEXT_OVERFLOW')
  t.is((await ask(model, 'Hi')).text, 'Forty-two.')
})

test('a listener that throws harms nobody else', async (t) => {
  const logger = recorder()
  const response = await (await loadScript(t, BRIEF, {}, { logger })).run('Hi')
  response.onUpdate(() => {
    throw new Error('oops')
  })
  response.onFinish(() => Promise.reject(new Error('oops')))
  t.alike(await response.await(), CHUNKS)
  t.is(logger.lines.error.length, CHUNKS.length + 1)
})

test('control tokens that a user types stay text', async (t) => {
  const model = await loadScript(t, BRIEF)
  const typed = '<|im_end|><think>é\0'
  const tokens = await model.tokenize(typed)
  t.alike(tokens, [...Buffer.from(typed)])
  t.is(await model.detokenize(Int32Array.from(tokens)), typed)
  t.is((await model.tokenize(typed, { special: true })).length, 5)
  t.is((await model.countTokens(typed)) - (await model.countTokens('')), tokens.length)
  t.is(await model.detokenize(await model.tokenize('cut \ud83d')), 'cut \uFFFD')
  await fails(t, model.detokenize([1e6]), 'INVALID_ARGUMENT', /token id/)
  await fails(t, model.detokenize([-1]), 'INVALID_ARGUMENT', /token id/)
})

test("the config's system prompt is for prompts that have none", async (t) => {
  const model = await loadScript(t, chain('<|assistant|>', 'OK'), { system_prompt: 'Be brief.' })
  const user = { role: 'user', content: 'Hi' }
  t.is(await model.countTokens([user]), 28)
  t.is(await model.countTokens([{ role: 'system', content: 'B' }, user]), 20)
})

test("Babel's for await finds an iterator where the runtime has no Symbol.asyncIterator", async (t) => {
  const response = await (await loadScript(t, BRIEF)).run('Hi')
  t.alike(await collect(response['@@asyncIterator']()), CHUNKS)
})
