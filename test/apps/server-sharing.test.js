// Many users and several models on one server.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { ModelPool } = require('thinkcap/server')
const { bin } = require('../../package.json')
const { chain, randomModel, scriptedModel, writeModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { BRIEF, ENDLESS, Llm, ROOT, THINKER, fileOf, loadRandom, loadScript } = require('../helpers')
const { exec, until } = require('../helpers/processes')
const { ROUTES, startScripted, startServer } = require('../helpers/server')

const CHAT = 'chat/completions'
const SECRET = 'My PIN is 4711, and nobody else may know it.'
const cachedOf = ({ usage }) =>
  usage.cache_read_input_tokens ??
  (usage.input_tokens_details ?? usage.prompt_tokens_details).cached_tokens

test("no route tells one user of another's prompt", async (t) => {
  const model = await loadRandom(t, { parallel: 4, ctx_size: 1024, predict: 1 })
  const { post } = await startServer(t, { model, apiKey: ['one', 'two'], budget: -1 })
  const HEADER = (await model.tokenize('<|im_start|>user\n', { special: true })).length
  let secrets = 0
  for (const [route, bodyOf] of Object.entries(ROUTES)) {
    const cached = async (text, fields, key = 'one') =>
      cachedOf(await post(route, { ...bodyOf(text), ...fields }, { headers: { 'x-api-key': key } }))
    for (const [fields, key] of [
      [{}, 'two'],
      [{ user: route }],
      [{ safety_identifier: route }],
      [{ metadata: { user_id: route } }],
      [{ cache_salt: route }]
    ]) {
      const secret = `${++secrets} ${SECRET}`
      await cached(secret)
      t.ok((await cached(secret)) >= secret.length - 1, 'its owner finds it cached')
      const found = await cached(secret, fields, key)
      t.ok(found <= HEADER, `${found} for ${route} ${key} ${JSON.stringify(fields)}`)
    }
  }
})

test('the server stores its own system prompt, and no request writes a file', async (t) => {
  const promptCacheDir = await t.tmp()
  const system_prompt = 'You are the assistant of a bank. '.repeat(3)
  const config = { device: 'cpu', threads: 1, predict: 1, system_prompt, promptCacheDir }
  const model = await fileOf(t, randomModel('llama'))
  const pool = new ModelPool({ bank: { files: { model }, config } })
  await pool.load()
  const { post } = await startServer(t, { models: pool, budget: -1 })
  const question = { role: 'user', content: SECRET }
  t.ok(cachedOf(await post(CHAT, { messages: [question], user: 'ada' })) > system_prompt.length)
  const messages = [{ role: 'system', content: `Another. ${system_prompt}` }, question]
  t.is((await post(CHAT, { messages })).status, 200)
  await pool.unload()
  t.is(fs.readdirSync(promptCacheDir).length, 1)
})

test('the access rules hold on every route', async (t) => {
  const { post, seen } = await startScripted(t, ['Yes.'], { apiKey: 'key' })
  for (const route of [...Object.keys(ROUTES), 'messages/count_tokens', 'embeddings', 'rerank']) {
    const refusal = (headers) => post(route, { ...ROUTES[CHAT]('Hi'), prompt: 'Hi' }, { headers })
    const [stranger, page] = [
      await refusal({ 'x-api-key': '' }),
      await refusal({ 'x-api-key': 'key', origin: 'http://a.test' })
    ]
    t.alike([stranger.status, page.status], [401, 403], route)
    t.is(
      page.error.type,
      route.startsWith('messages') ? 'permission_error' : 'invalid_request_error'
    )
  }
  t.is(seen.length, 0)
})

test('the log has a line for each request, and nothing that the client wrote', async (t) => {
  const lines = []
  const { post } = await startScripted(t, ['Yes.'], { log: (line) => lines.push(line) })
  for (const [route, bodyOf] of Object.entries(ROUTES))
    await post(`${route}?4711`, { ...bodyOf(SECRET), model: SECRET })
  await post(CHAT, { messages: SECRET })
  await post('4711', {})
  t.is(lines.length, 6)
  t.ok(
    /^\S+Z POST \/responses 200, model, \d+ prompt tokens \(0 cached\), 1 generated \(0 reasoning\), \d+ ms$/.test(
      lines[2]
    ),
    lines[2]
  )
  t.ok(/ 400 invalid_argument/.test(lines[4]), lines[4])
  t.absent(/PIN|4711/.test(lines.join()))
})

test('a stream that has to wait is kept alive', async (t) => {
  const { baseURL, model } = await startScripted(t, ['Yes.'])
  await model.suspend()
  const firstBytes = [CHAT, 'completions'].map(async (route) => {
    const body = JSON.stringify({ ...ROUTES[route]('Hi'), stream: true })
    const reader = (await fetch(`${baseURL}/${route}`, { method: 'POST', body })).body.getReader()
    let text = ''
    while (!text.includes(': keep-alive\n\n')) text += Buffer.from((await reader.read()).value)
    await reader.cancel()
  })
  t.is((await Promise.all(firstBytes)).length, 2)
})

test('a prompt that is too long is prepared once, and is named as clients expect', async (t) => {
  const model = await loadScript(t, BRIEF, { ctx_size: 64 })
  const run = model.run.bind(model)
  let runs = 0
  model.run = (...args) => ++runs && run(...args)
  const { post } = await startServer(t, { model })
  const { error } = await post(CHAT, { ...ROUTES[CHAT]('x'.repeat(100)), n: 16 })
  t.is(runs, 1)
  t.ok(/prompt is too long.*exceeds the available context size/.test(error.message))
})

test('log probabilities that have been sent are not kept', async (t) => {
  const model = await loadScript(t, BRIEF)
  const run = model.run.bind(model)
  let response
  model.run = async (...args) => {
    response = await run(...args)
    return response
  }
  const { stream } = await startServer(t, { model })
  const events = await stream(CHAT, { ...ROUTES[CHAT]('Hi'), logprobs: true, top_logprobs: 20 })
  t.is(events.filter(({ choices }) => choices[0].logprobs).length, 2)
  t.alike((await response.result()).logprobs, [])
})

const saying = (word) => scriptedModel(chain('<|assistant|>', word, EOS))

// `loaded` has each Llm that the pool has loaded.
async function startPool(t, sources, config) {
  const loaded = []
  const { load } = Llm.prototype
  Llm.prototype.load = function (options) {
    loaded.push(this)
    return load.call(this, options)
  }
  const entries = []
  for (const [id, source] of Object.entries(sources)) {
    const files = { model: await fileOf(t, source) }
    entries.push([id, { files, config: { device: 'cpu', threads: 1, temp: 0, ...config } }])
  }
  const models = new ModelPool(Object.fromEntries(entries))
  t.teardown(async () => {
    delete Llm.prototype.load
    await models.unload()
  })
  await models.load()
  const files = entries.map(([, options]) => options.files.model)
  return { ...(await startServer(t, { models, budget: -1 })), loaded, files }
}

// Has the memory hold only what `fits` says.
function limitMemory(t, fits) {
  const { inspect } = Llm
  t.teardown(() => Object.assign(Llm, { inspect }))
  Llm.inspect = async (...args) => {
    const found = await inspect(...args)
    const needed = fits(found) ? 1 : 3
    return { ...found, memory: { needed, available: 2, fits: needed === 1 } }
  }
}

test('a model is loaded when it is asked for, and an idle one makes room', async (t) => {
  const { post, loaded } = await startPool(t, {
    a: saying('Ay'),
    b: saying('Bee'),
    c: saying('Cee')
  })
  const answerOf = async (model) =>
    (await post(CHAT, { ...ROUTES[CHAT]('Hi'), model })).choices[0].message.content
  const inMemory = () => loaded.map(({ info }) => info !== null)
  limitMemory(t, () => inMemory().filter(Boolean).length < 2)
  t.alike(inMemory(), [true])
  t.alike([await answerOf('B'), await answerOf(undefined)], ['Bee', 'Ay'])
  t.is(await answerOf('c'), 'Cee')
  t.alike(inMemory(), [true, false, true], 'the one that was used longest ago has gone')

  const names = [...'abcabccbaabc']
  const words = { a: 'Ay', b: 'Bee', c: 'Cee' }
  t.alike(
    await Promise.all(names.map(answerOf)),
    names.map((name) => words[name])
  )
  const { status, error } = await post(CHAT, { ...ROUTES[CHAT]('Hi'), model: 'd' })
  t.alike([status, /'a', 'b', 'c'/.test(error.message)], [404, true])
})

test('a model that no longer loads fails only its own requests, and names no file', async (t) => {
  const { post, files } = await startPool(t, { a: saying('Ay'), b: saying('Bee') })
  fs.rmSync(files[1])
  const { status, error } = await post(CHAT, { ...ROUTES[CHAT]('Hi'), model: 'b' })
  t.alike([status, error.message], [500, 'The model does not load (not-found).'])
  t.is((await post(CHAT, { ...ROUTES[CHAT]('Hi'), model: 'a' })).status, 200)
})

test('a busy model stays while an idle one can make room', async (t) => {
  const { baseURL, post, loaded } = await startPool(
    t,
    { a: scriptedModel(THINKER), b: saying('Bee'), c: saying('Cee') },
    ENDLESS
  )
  limitMemory(t, () => loaded.filter(({ info }) => info).length < 2)
  const body = JSON.stringify({ ...ROUTES[CHAT]('Hi'), model: 'a', stream: true })
  const endless = await fetch(`${baseURL}/${CHAT}`, { method: 'POST', body })
  for (const model of ['b', 'c']) await post(CHAT, { ...ROUTES[CHAT]('Hi'), model })
  t.alike(
    loaded.map(({ info }) => info !== null),
    [true, false, true]
  )
  await endless.body.cancel()
})

const LONG = { ...ROUTES[CHAT]('x'.repeat(10_000)), max_tokens: 1 }
const trainedFor = (context) => randomModel('llama', { context })

test('a request gets all of ctx_size, with fewer slots if the memory is short', async (t) => {
  limitMemory(t, ({ contextSize }) => contextSize <= 32_768)
  const { post, loaded } = await startPool(
    t,
    { a: trainedFor(65_536) },
    { ctx_size: 16_384, parallel: 4 }
  )
  t.is((await post(CHAT, LONG)).status, 200)
  t.alike(
    loaded.map(({ info }) => [info.contextPerRun, info.parallel]),
    [[16_384, 2]]
  )
})

test('the default context grows for a long prompt, as far as the memory allows', {
  timeout: 300_000
}, async (t) => {
  limitMemory(t, ({ contextSize }) => contextSize <= 40_000)
  const { post, loaded } = await startPool(t, { a: trainedFor(131_072) }, { parallel: 4 })
  const asking = (size) => post('completions', { prompt: 'x'.repeat(size), max_tokens: 0 })
  t.is((await asking(50_000)).error.code, 'context_length_exceeded')
  t.is(loaded.length, 1, 'nothing is loaded again in vain')
  const statuses = (await Promise.all([asking(33_000), asking(10)])).map(({ status }) => status)
  t.alike([statuses, loaded.length], [[200, 200], 1])
})

test('a context grows beside a stream, and keeps its cache and its weights', async (t) => {
  limitMemory(t, () => true)
  const config = { parallel: 2, predict: -1 }
  const { baseURL, post, loaded } = await startPool(t, { a: trainedFor(131_072) }, config)
  const listed = async () =>
    (await (await fetch(`${baseURL}/models`)).json()).data[0].context_length
  const short = { ...ROUTES[CHAT](SECRET), max_tokens: 200 }
  const [usual, expected] = [await listed(), (await post(CHAT, short)).choices[0].message]
  await loaded[0].suspend()
  const beside = post(CHAT, short)
  const leaving = new AbortController()
  const body = JSON.stringify({ prompt: 'x'.repeat(usual), max_tokens: 1 })
  const long = fetch(`${baseURL}/completions`, { method: 'POST', body, signal: leaving.signal })
  await until(() => loaded[0].info.contextPerRun > usual)
  leaving.abort()
  await long.catch(() => {})
  await loaded[0].resume()
  const reply = await beside
  t.alike([reply.choices[0].message, loaded.length, await listed()], [expected, 1, 2 * usual])
  t.ok(cachedOf(reply) > SECRET.length)
})

test('where a long prompt takes a load with fewer slots, only that request waits', async (t) => {
  let asked = 0
  limitMemory(t, ({ contextSize }) => ++asked > 0 && contextSize <= 65_536)
  const config = { parallel: 2, predict: -1, n_discarded: 64 }
  const { baseURL, post, loaded } = await startPool(t, { a: trainedFor(131_072) }, config)
  const send = (fields, signal) =>
    fetch(`${baseURL}/completions`, { method: 'POST', body: JSON.stringify(fields), signal })
  const endless = await send({ prompt: 'Hi', stream: true, max_tokens: 20_000 })
  const [before, leaving] = [asked, new AbortController()]
  const long = send({ prompt: 'x'.repeat(33_000), max_tokens: 1 }, leaving.signal).catch(() => {})
  await until(() => asked >= before + 4)
  t.is((await post(CHAT, { ...ROUTES[CHAT]('Hi'), max_tokens: 2 })).status, 200)
  t.is(loaded.length, 1)
  await endless.body.cancel()
  await until(() => loaded[1]?.info)
  t.alike([loaded[1].info.contextPerRun, loaded[1].info.parallel], [65_536, 1])
  leaving.abort()
  await long
})

test('a request that has left no longer keeps others from a model', async (t) => {
  const sources = { a: scriptedModel(THINKER), b: saying('Bee') }
  const { baseURL, post, loaded } = await startPool(t, sources, { ...ENDLESS, parallel: 2 })
  let asked = 0
  limitMemory(t, () => ++asked < 0)
  const send = (fields, signal) => {
    const body = JSON.stringify({ ...ROUTES[CHAT]('Hi'), ...fields })
    return fetch(`${baseURL}/${CHAT}`, { method: 'POST', body, signal })
  }
  const endless = await send({ model: 'a', stream: true })
  const leaving = new AbortController()
  const other = send({ model: 'b' }, leaving.signal).catch(() => {})
  await until(() => asked > 0)
  leaving.abort()
  await other
  t.is((await post(CHAT, { ...ROUTES[CHAT]('Hi'), model: 'a', max_tokens: 2 })).status, 200)
  t.is(loaded.length, 1)
  await endless.body.cancel()
})

test('thinkcap serve offers each -m, and logs unless it is quiet', async (t) => {
  const folder = await t.tmp()
  const [a, b] = [
    writeModel(path.join(folder, 'a.gguf'), scriptedModel(BRIEF)),
    writeModel(path.join(folder, 'b.gguf'), saying('Bee'))
  ]
  const thinkcap = (...args) =>
    exec([process.execPath, path.join(ROOT, bin.thinkcap), ...args], {
      env: { THINKCAP_API_KEY: 'one two' }
    })
  for (const flags of [[], ['-q']]) {
    const server = thinkcap(
      'serve',
      '-m',
      a,
      '-m',
      b,
      '--port',
      '0',
      '--device',
      'cpu',
      '--temp',
      '0',
      ...flags
    )
    t.teardown(() => server.child.kill('SIGKILL'))
    await until(() => server.output.stdout.endsWith('\n'))
    for (const [model, answer] of [
      ['a', 'Forty-two.'],
      ['b', 'Bee']
    ]) {
      const init = {
        method: 'POST',
        headers: { 'x-api-key': 'two' },
        body: JSON.stringify({ ...ROUTES.messages('Hi'), model })
      }
      const reply = await (await fetch(`${server.output.stdout.trim()}/v1/messages`, init)).json()
      t.alike([reply.model, reply.content?.[0].text], [model, answer])
    }
    server.child.kill('SIGINT')
    t.is((await server).stderr.split('POST /messages 200').length - 1, flags.length ? 0 : 2)
  }
  t.ok(/only one --model/.test((await thinkcap('run', '-m', a, '-m', b, 'Hi')).stderr))
  fs.rmSync(b)
  t.is((await thinkcap('serve', '-m', a, '-m', b, '--port', '0')).code, 1)
})
