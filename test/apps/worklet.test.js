// A client on Node, and the model in a Bare process.
const test = require('brittle')
const { spawn } = require('node:child_process')
const { once } = require('node:events')
const path = require('node:path')
const { Duplex, PassThrough } = require('node:stream')
const { connect, serve } = require('thinkcap/worklet')
const { scriptedModel } = require('../fixtures/models')
const {
  ROOT,
  THINKER,
  ask,
  collect,
  fails,
  fileOf,
  firstChunk,
  loadEmbedder,
  needsEmbedders
} = require('../helpers')
const { RUNTIMES, exec } = require('../helpers/processes')

async function start(t) {
  const args = [
    path.join(ROOT, 'test/fixtures/programs/worklet.js'),
    await fileOf(t, scriptedModel(THINKER))
  ]
  const child = spawn(RUNTIMES.bare, args, { stdio: ['ignore', 'pipe', 'inherit', 'pipe'] })
  t.teardown(() => child.kill('SIGKILL'))
  const ended = Promise.all([collect(child.stdout), once(child, 'exit')])
  const ending = ended.then(([chunks, [code]]) => [chunks.join(''), code])
  return { child, ending, stream: child.stdio[3], model: connect(child.stdio[3]) }
}

async function loaded(t) {
  const worklet = await start(t)
  await worklet.model.load()
  return worklet
}

test('completions, logprobs and edits cross the stream', async (t) => {
  const { model } = await loaded(t)
  const cacheKey = path.join(await t.tmp(), 'chat')
  const { logprobs, message } = await ask(
    model,
    'Hi',
    { reasoning_budget: 1, logprobs: 1 },
    { cacheKey }
  )
  t.alike(
    logprobs.map(({ token }) => token),
    ['Forty', '-two.']
  )
  t.alike((await model.messages(cacheKey))[1], message)
  await model.rewind(cacheKey, 1)
  t.is((await model.messages(cacheKey)).length, 1)
  t.is(
    (await (await model.complete('a', { generationParams: { predict: 3 } })).result()).text,
    'bab'
  )
  await fails(t, model.embed(['a']), 'UNSUPPORTED', /no embed/)
})

test('an Embedder can be served too', needsEmbedders, async (t) => {
  const embedder = await loadEmbedder(t, 'embedder')
  const [up, down] = [new PassThrough(), new PassThrough()]
  serve(embedder, Duplex.from({ readable: up, writable: down }))
  const remote = connect(Duplex.from({ readable: down, writable: up }))
  t.alike(await remote.embed(['A cat']), await embedder.embed(['A cat']))
  t.is((await remote.rank('A kitten', ['Taxes', 'A cat']))[0].index, 1)
  const leaving = new AbortController()
  const long = remote.embed(Array(5000).fill('A long call'), { signal: leaving.signal })
  leaving.abort()
  await fails(t, long, 'CANCELLED')
})

test('a run streams, and ends with the same result as at home', async (t) => {
  const { model } = await start(t)
  const progress = []
  await fails(t, model.run('Hi'), 'NOT_LOADED')
  await model.load({ onProgress: (fraction) => progress.push(fraction) })
  t.alike([progress.at(-1), model.info.reasoning.endTag], [1, '</think>'])

  const response = await model.run('Hi', { generationParams: { reasoning_budget: 2 } })
  t.alike(await collect(response), ['<think>', 'a', 'b', '</think>', 'Forty', '-two.'])
  t.ok((await collect(response.events())).some((event) => event.reason === 'budget'))
  const { message, stats } = await response.result()
  t.alike(message, { role: 'assistant', content: 'Forty-two.', reasoning_content: 'ab' })
  t.alike([stats.reasoningTokens, stats.backendDevice], [2, 'cpu'])

  t.is(await model.detokenize(Int32Array.from(await model.tokenize('é 😀'))), 'é 😀')
  t.is(await model.countTokens('Hi'), stats.promptTokens)
  await model.unload()
  t.is(model.info, null)
})

test('errors keep their codes, and options their meaning', async (t) => {
  const { model } = await loaded(t)
  await fails(t, ask(model, 'Hi', { reasoning_budget: Number.NaN }), 'INVALID_ARGUMENT', /NaN/)
  t.is((await ask(model, 'Hi', { reasoning_budget: { seconds: 0 } })).stats.reasoningEnd, 'time')
  await fails(t, ask(model, 'Hi', { grammar: 'root ::= (' }), 'INVALID_GRAMMAR')
  await fails(t, ask(model, 'Hi', { seed: 1n }), 'INVALID_ARGUMENT')
  await fails(t, model.run('Hi', { signal: AbortSignal.abort() }), 'CANCELLED')
  const logit_bias = new Map([['a', Number.NEGATIVE_INFINITY]])
  t.absent(/a/.test((await ask(model, 'Hi', { logit_bias, reasoning_budget: 4 })).reasoning))
  const json_schema = { type: 'array', uniqueItems: true, maxItems: 2, items: { enum: [1] } }
  const { warnings } = await ask(model, 'Hi', { json_schema, reasoning_budget: 0, predict: 9 })
  t.ok(/uniqueItems/.test(warnings.join()))
})

test('a run is cancelled by its response, its signal or the model, or told to answer', async (t) => {
  const { model } = await loaded(t)
  for (const cancel of [
    (response) => response.cancel(),
    (_, controller) => controller.abort(),
    () => model.cancel()
  ]) {
    const controller = new AbortController()
    const response = await model.run('Hi', { signal: controller.signal })
    await firstChunk(response)
    await cancel(response, controller)
    t.is((await response.result()).stats.stopReason, 'cancelled')
  }
  const response = await model.run('Hi')
  await firstChunk(response)
  await response.finishReasoning()
  t.is((await response.result()).stats.reasoningEnd, 'caller')
})

test("a batch keeps its ids, and each run's own signal", async (t) => {
  const { model } = await loaded(t)
  const controller = new AbortController()
  const batch = await model.run([
    { id: 'endless', prompt: 'Hi', runOptions: { signal: controller.signal } },
    { prompt: 'Hi', runOptions: { generationParams: { reasoning_budget: 1 } } }
  ])
  await batch.responses.get('1').await()
  controller.abort()
  t.alike(
    (await batch.result()).map(({ id, stats }) => `${id} ${stats.stopReason}`),
    ['endless cancelled', '1 eos']
  )
})

test('a dropped stream cancels its runs, and fails them here', async (t) => {
  const { model, stream, ending } = await loaded(t)
  const responses = await Promise.all([1, 2, 3].map(() => model.run('Hi')))
  await firstChunk(responses[0])
  stream.destroy()
  for (const response of responses) await fails(t, response.result(), 'BACKEND_FAILED', /closed/)
  await fails(t, model.run('Hi'), 'BACKEND_FAILED')
  await model.unload()
  t.alike(await ending, ['Forty-two.\n', 0])
})

test('a worklet that dies fails what was waiting for it', async (t) => {
  const { model, child } = await loaded(t)
  await model.suspend()
  const response = await model.run('Hi')
  child.kill('SIGSTOP') // Or it might answer before it dies.
  const forgetting = model.forget('chat')
  child.kill('SIGKILL')
  await Promise.all([response.result(), forgetting].map((each) => fails(t, each, 'BACKEND_FAILED')))
})

test('a message that is not ours closes the stream, and the worklet ends well', async (t) => {
  const { stream, ending } = await start(t)
  ;new (require('bare-rpc'))(stream).event(1).send('not JSON')
  t.alike(await ending, ['', 0])
})

test('the client loads no native code, and the core none of the extras', async (t) => {
  const loadedBy = async (name) => {
    const program = `require('${name}'); console.log(Object.keys(require.cache).join())`
    return (await exec([process.execPath, '-e', program], { cwd: ROOT })).stdout
  }
  const [client, core] = [await loadedBy('thinkcap/worklet'), await loadedBy('thinkcap')]
  t.ok(/bare-rpc/.test(client) && !/require\.addon|dlopen|bare-fs/.test(client))
  t.ok(/llm\.js/.test(core) && !/bare-rpc|hub.index|fs-native|ai-sdk|lib.cli/.test(core))
})
