// The server's own rules. test/ai-sdk/clients.test.js has it with real clients.
const test = require('brittle')
const fs = require('node:fs')
const http = require('node:http')
const path = require('node:path')
const { bin } = require('../../package.json')
const { SEEING_WORDS, randomProjector, randomSoundProjector } = require('../fixtures/attachments')
const { randomModel, scriptedModel } = require('../fixtures/models')
const { png } = require('../fixtures/pictures')
const { tone, wav } = require('../fixtures/sounds')
const { BRIEF, ROOT, ENDLESS, THINKER, ask, fileOf, load, loadScript } = require('../helpers')
const { listen } = require('../helpers/hub')
const { exec, until } = require('../helpers/processes')
const { startServer } = require('../helpers/server')

const messages = [{ role: 'user', content: 'Hi' }]
const CHAT = 'chat/completions'
const thoughtOf = ({ usage }) => usage.completion_tokens_details.reasoning_tokens

// `fetch` would not let these headers be set.
const request = (url, options) =>
  new Promise((resolve) => http.request(url, options, (reply) => resolve(reply.resume())).end())

test('a budget is understood in every spelling', async (t) => {
  const { post } = await startServer(t, { model: await loadScript(t, THINKER), budget: 7 })
  for (const [fields, tokens] of [
    [{ user: 'unused', store: true, temperature: null, seed: 2 ** 40 }, 7],
    [{ reasoning_budget: '3' }, 3],
    [{ reasoning: { effort: 'high', max_tokens: 3 } }, 3],
    [{ thinking: { type: 'enabled', budget_tokens: 3 } }, 3],
    [{ thinking_budget_tokens: 3 }, 3],
    [{ reasoning_budget_tokens: 3 }, 3],
    [{ thinking_token_budget: 3 }, 3],
    [{ reasoning_effort: 'none' }, 0],
    [{ reasoning: { effort: 'none' } }, 0],
    [{ thinking: { type: 'disabled' } }, 0],
    [{ chat_template_kwargs: { enable_thinking: false } }, 0]
  ]) {
    t.is(thoughtOf(await post(CHAT, { messages, ...fields })), tokens, JSON.stringify(fields))
  }
  t.ok(thoughtOf(await post(CHAT, { messages, reasoning_effort: 'low' })) > 7)
})

test("errors have OpenAI's shape and status, in a stream too", async (t) => {
  const model = await loadScript(t, BRIEF, { ctx_size: 64 })
  const { url, post } = await startServer(t, { model, maxBodyBytes: 2000 })
  const long = [{ role: 'user', content: 'x'.repeat(100) }]
  for (const [route, body, status, code, more] of [
    [CHAT, {}, 400, 'invalid_argument'],
    [CHAT, [], 400, 'invalid_argument'],
    [CHAT, { messages: ['Hi'] }, 400, 'invalid_argument'],
    [CHAT, { messages, temperature: 'hot' }, 400, 'invalid_argument'],
    [CHAT, { messages: long, stream: true }, 400, 'context_length_exceeded'],
    [CHAT, {}, 400, 'invalid_json', { body: '{' }],
    [CHAT, { messages, user: 'x'.repeat(1e6) }, 413, 'body_too_large'],
    [
      CHAT,
      {},
      413,
      'body_too_large',
      { body: new Blob(['x'.repeat(3000)]).stream(), duplex: 'half' }
    ],
    [CHAT, undefined, 405, 'method_not_allowed', { method: 'GET' }],
    ['embeddings', { input: 'a' }, 404, 'model_not_found'],
    ['nothing', {}, 404, 'not_found']
  ]) {
    const { error, ...reply } = await post(route, body, more)
    t.alike(
      [reply.status, error.code, error.type],
      [status, code, 'invalid_request_error'],
      error.message
    )
  }
  t.is((await fetch(`${url}/health`)).status, 200)
  await model.unload()
  t.alike(
    [(await fetch(`${url}/health`)).status, (await post(CHAT, { messages })).status],
    [503, 503]
  )
})

test('a foreign host or origin, and a wrong key, are refused', async (t) => {
  const model = await loadScript(t, BRIEF)
  const options = {
    model,
    apiKey: 'secret',
    allowedOrigins: 'http://App.test/',
    allowedHosts: ['box.test']
  }
  const { url } = await startServer(t, options)
  const authorization = 'Bearer secret'
  for (const [headers, status] of [
    [{ authorization }, 200],
    [{}, 401],
    [{ authorization: 'Bearer secre' }, 401],
    [{ authorization, host: 'localhost:1' }, 200],
    [{ authorization, host: 'box.test:1' }, 200],
    [{ authorization, host: '127.0.0.1.other.test' }, 403],
    [{ authorization, origin: url }, 200],
    [{ authorization, origin: 'http://other.test' }, 403],
    [{ authorization, origin: 'null' }, 403]
  ]) {
    t.is(
      (await request(`${url}/v1/models`, { headers })).statusCode,
      status,
      JSON.stringify(headers)
    )
  }
  const headers = { origin: 'http://app.test', 'access-control-request-headers': 'authorization' }
  const preflight = await request(`${url}/v1/${CHAT}`, { method: 'OPTIONS', headers })
  t.alike(
    [preflight.statusCode, preflight.headers['access-control-allow-origin']],
    [204, headers.origin]
  )
  t.is((await request(`${url}/health`, {})).statusCode, 200)
})

test('an image comes as a data URL, and a request can name no file or address', async (t) => {
  const files = {
    model: await fileOf(t, randomModel('llama', { words: SEEING_WORDS })),
    projectionModel: await fileOf(t, randomProjector('idefics3'))
  }
  const { post } = await startServer(t, {
    model: await load(t, files.model, { predict: 1 }, { files })
  })
  const [picture, folder] = [png(8, 8, () => [0, 0, 0]), await t.tmp()]
  const file = path.join(folder, 'a.png')
  fs.writeFileSync(file, picture)
  let fetches = 0
  const store = await listen(t, (_, response) => response.end(picture, () => fetches++))
  const image = (url) => ({ role: 'user', content: [{ type: 'image_url', image_url: { url } }] })

  const plain = await post(CHAT, { messages })
  const seen = await post(CHAT, {
    messages: [image(`data:image/png;base64,${Buffer.from(picture).toString('base64')}`)]
  })
  t.ok(seen.usage.prompt_tokens > plain.usage.prompt_tokens)
  const data = Buffer.from(picture).toString('base64')
  const source = { type: 'base64', media_type: 'image/png', data }
  const saying = (part) => [{ role: 'user', content: [part] }]
  const asInput = (image_url) => ({ input: saying({ type: 'input_image', image_url }) })
  t.alike(
    [
      (await post('responses', asInput(`data:image/png;base64,${data}`))).usage.input_tokens,
      (await post('messages/count_tokens', { messages: saying({ type: 'image', source }) }))
        .input_tokens
    ],
    [seen.usage.prompt_tokens, seen.usage.prompt_tokens]
  )
  for (const place of [file, store.url]) t.is((await post('responses', asInput(place))).status, 400)
  const media = { type: 'media', content: file }
  for (const message of [
    image(file),
    image(`file://${file}`),
    image(store.url),
    { role: 'user', content: [media] },
    { role: 'tool', content: [media] }
  ]) {
    t.is((await post(CHAT, { messages: [message] })).status, 400)
  }
  const asText = await post(CHAT, { messages: [{ role: 'user', content: file }] })
  const disguised = await post(CHAT, {
    messages: [{ role: 'user', ...media }],
    cacheKey: path.join(folder, 'chat'),
    saveCacheToDisk: true
  })
  t.is(disguised.usage.prompt_tokens, asText.usage.prompt_tokens)
  t.alike([fetches, fs.readdirSync(folder)], [0, ['a.png']])
})

test('the queue has a limit, and a client that leaves cancels its run', async (t) => {
  const model = await loadScript(t, THINKER, ENDLESS)
  const { baseURL, post } = await startServer(t, { model, maxRequests: 1 })
  const leaving = new AbortController()
  const body = JSON.stringify({ messages, stream: true })
  await fetch(`${baseURL}/${CHAT}`, { method: 'POST', body, signal: leaving.signal })
  const next = () => post(CHAT, { messages, reasoning_budget: 1 })
  t.is((await next()).error.type, 'rate_limit_error')
  leaving.abort()
  let reply
  do reply = await next()
  while (reply.status === 429)
  t.is(reply.choices[0].message.content, 'Forty-two.')
})

test('thinkcap serve prints its URL, takes a budget, and stays on loopback without a key', async (t) => {
  const flags = [
    'serve',
    '-m',
    await fileOf(t, scriptedModel(THINKER)),
    '--port',
    '0',
    '--set',
    'device=cpu'
  ]
  const command = [process.execPath, path.join(ROOT, bin.thinkcap), ...flags]
  const refused = await exec([...command, '--host', '0.0.0.0'])
  t.alike([refused.code, /--api-key/.test(refused.stderr)], [2, true])

  const server = exec([...command, '--budget', '2'])
  t.teardown(() => server.child.kill('SIGKILL'))
  await until(() => server.output.stdout.endsWith('\n'))
  const url = server.output.stdout.trim()
  t.ok(/^http:\/\/127\.0\.0\.1:\d+$/.test(url))
  const reply = await fetch(`${url}/v1/${CHAT}`, {
    method: 'POST',
    body: JSON.stringify({ messages })
  })
  t.is(thoughtOf(await reply.json()), 2)
  t.is((await (await fetch(`${url}/v1/models`)).json()).data[0].id, 'model')
  server.child.kill('SIGINT')
  t.is((await server).code, 130)
})

test('a sound comes as input_audio', async (t) => {
  const files = {
    model: await fileOf(t, randomModel('llama')),
    projectionModel: await fileOf(t, randomSoundProjector('gemma4ua'))
  }
  const model = await load(t, files.model, { predict: 24 }, { files })
  const { post } = await startServer(t, { model })
  const file = wav(tone(1))
  const contentOf = (data) => [{ type: 'input_audio', input_audio: { data, format: 'wav' } }]
  const messagesOf = (data) => [{ role: 'user', content: contentOf(data) }]
  const { text } = await ask(model, [{ role: 'user', type: 'media', content: file }])
  const messages = messagesOf(file.toString('base64'))
  t.is((await post('chat/completions', { messages })).choices[0].message.content, text)
  t.is((await post('responses', { input: messages })).output[0].content[0].text, text)
  for (const data of [file.subarray(0, 30).toString('base64'), files.model, 7]) {
    t.is((await post('chat/completions', { messages: messagesOf(data) })).status, 400)
  }
})

test('max_seconds ends a reply as its length does', async (t) => {
  const { post } = await startServer(t, { model: await loadScript(t, THINKER, ENDLESS) })
  const messages = [{ role: 'user', content: 'Hi' }]
  const { choices } = await post('chat/completions', {
    messages,
    max_seconds: 0.05,
    reasoning_budget: -1
  })
  t.is(choices[0].finish_reason, 'length')
  t.is(
    (await post('completions', { prompt: 'a', max_seconds: 0 })).choices[0].finish_reason,
    'length'
  )
  t.is((await post('chat/completions', { messages, max_seconds: 'soon' })).status, 400)
})
