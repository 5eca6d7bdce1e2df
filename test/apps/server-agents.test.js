// What coding agents send with their default settings.
const test = require('brittle')
const http = require('node:http')
const { once } = require('node:events')
const { BRIEF, loadRandom, loadScript } = require('../helpers')
const { ROUTES, startScripted, startServer } = require('../helpers/server')

const CHAT = 'chat/completions'
const namesIn = ({ tools }) => tools.map(({ name }) => name)
const SHELL = { type: 'function', name: 'shell', parameters: {} }

test("a provider's tool is left out and logged, unless it is forced", async (t) => {
  const lines = []
  const { post, seen } = await startScripted(t, ['Yes.'], { log: (line) => lines.push(line) })
  const search = { type: 'web_search_20250305', name: 'web_search' }
  const cases = [
    ['responses', [{ type: 'web_search' }, SHELL], [{ type: 'web_search' }]],
    ['messages', [search, { name: 'shell' }], [{ type: 'tool', name: 'web_search' }]]
  ]
  for (const [route, tools, [tool_choice]] of cases) {
    const body = { ...ROUTES[route]('Hi'), tools }
    t.absent((await post(route, body)).error)
    t.alike(namesIn(seen.at(-1)), ['shell'])
    t.ok(/left out 1 of a provider's tools/.test(lines.at(-1)), lines.at(-1))
    const any = route === 'messages' ? { type: 'any' } : 'required'
    for (const forced of [{ tool_choice }, { tools: tools.slice(0, 1), tool_choice: any }]) {
      const { status, error } = await post(route, { ...body, ...forced })
      t.ok(status === 400 && /web_search/.test(error.message), error.message)
    }
  }
})

test('a custom tool takes free text, there and back', async (t) => {
  const input = '*** Begin Patch\n+"é"\n*** End Patch'
  const reply = { toolCalls: [{ id: 'c1', name: 'apply_patch', arguments: { input } }] }
  const { post, stream, seen } = await startScripted(t, [reply])
  const format = { type: 'grammar', syntax: 'lark', definition: 'start: "*** Begin Patch"' }
  const tools = [{ type: 'custom', name: 'apply_patch', description: 'Edits files', format }]
  const body = { input: 'Fix it.', tools, tool_choice: { type: 'custom', name: 'apply_patch' } }
  const [item] = (await post('responses', body)).output
  t.alike(
    [item.type, item.call_id, item.name, item.input],
    ['custom_tool_call', 'c1', 'apply_patch', input]
  )
  t.ok(seen[0].tools[0].description.includes(format.definition))

  const events = await stream('responses', body)
  const ofType = (ending) => events.filter(({ type }) => type.endsWith(ending))
  t.is(
    ofType('custom_tool_call_input.delta').reduce((all, { delta }) => all + delta, ''),
    input
  )
  t.alike([ofType('item.added')[0].item.input, ofType('item.done')[0].item], ['', item])
  t.alike(ofType('function_call_arguments.delta'), [])

  const output = { type: 'custom_tool_call_output', call_id: 'c1', output: 'Applied.' }
  await post('responses', { tools, input: [{ role: 'user', content: 'Fix it.' }, item, output] })
  const [, call, result] = seen.at(-1).messages
  t.alike(
    [JSON.parse(call.tool_calls[0].function.arguments), result.content],
    [{ input }, 'Applied.']
  )
})

test('a deferred tool is hidden until it is named', async (t) => {
  const { post, seen } = await startScripted(t, ['Yes.'])
  const deferred = ['mail', 'maps'].map((name) => ({ name, defer_loading: true }))
  const tools = [...deferred, { name: 'find' }]
  const { messages } = ROUTES.messages('Hi')
  const shown = async (fields) => {
    await post('messages', { messages, tools, ...fields })
    return namesIn(seen.at(-1))
  }
  const search = (tool_name) => [
    { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'find', input: {} }] },
    {
      role: 'user',
      content: [
        { type: 'tool_result', tool_use_id: 'a', content: [{ type: 'tool_reference', tool_name }] }
      ]
    }
  ]
  t.alike(await shown({}), ['find'])
  t.alike(await shown({ messages: [...messages, ...search('maps')] }), ['find', 'maps'])
  const both = [...messages, ...search('maps'), ...search('mail')]
  t.alike(await shown({ messages: both }), ['find', 'maps', 'mail'], 'the prefix stays')
  t.alike(await shown({ tool_choice: { type: 'tool', name: 'mail' } }), ['find', 'mail'])
  const hosted = { type: 'tool_search_tool_regex_20251119', name: 'tool_search_tool_regex' }
  t.alike(
    await shown({ tools: [hosted, ...deferred] }),
    ['mail', 'maps'],
    'nothing could name them'
  )
})

test("without a projector, a tool's image is a line of text, and a user's is refused", async (t) => {
  const model = await loadScript(t, BRIEF)
  const run = model.run.bind(model)
  let prompt
  model.run = (given, options) => {
    prompt = given
    return run(given, options)
  }
  const { post } = await startServer(t, { model })
  const image = { type: 'image', source: { type: 'base64', data: 'cGl4ZWxz' } }
  const content = [{ type: 'text', text: 'Took it.' }, image]
  const result = { type: 'tool_result', tool_use_id: 'a', content }
  t.absent((await post('messages', ROUTES.messages([result]))).error)
  t.ok(/Took it.*cannot see images/.test(JSON.stringify(prompt)))
  t.is((await post('messages', ROUTES.messages(content))).status, 400)
})

test('a new session of the same user finds its prompt cached', async (t) => {
  const model = await loadRandom(t, { ctx_size: 1024, predict: 1 })
  const { post } = await startServer(t, { model, budget: -1 })
  const instructions = 'Follow these long instructions. '.repeat(8)
  let starts = 0
  const isCached = async (user_id) => {
    const system = `x-anthropic-billing-header: cch=${++starts};\n${instructions}`
    const body = { ...ROUTES.messages('Hi'), system, metadata: { user_id } }
    return (await post('messages', body)).usage.cache_read_input_tokens > instructions.length
  }
  const idOf = (device_id, session_id) => JSON.stringify({ device_id, session_id })
  t.absent(await isCached(idOf('a', '1')))
  t.ok(await isCached(idOf('a', '2')))
  t.absent(await isCached(idOf('b', '2')))
  t.absent(await isCached('{"session_id":"1"}'))
  t.absent(await isCached('{"session_id":"2"}'), 'a session is all that tells these users apart')
})

test("a request that waits gets its API's own sign of life", async (t) => {
  const { baseURL, model } = await startScripted(t, ['Yes.'])
  await model.suspend()
  const eventsOf = async (route, sign) => {
    const body = JSON.stringify({ ...ROUTES[route]('Hi'), stream: true })
    const reader = (await fetch(`${baseURL}/${route}`, { method: 'POST', body })).body.getReader()
    let text = ''
    while (!text.includes(sign) && !text.includes(': keep-alive'))
      text += Buffer.from((await reader.read()).value)
    await reader.cancel()
    return text.match(/(?<=^event: ).*/gm)
  }
  t.alike(await Promise.all([eventsOf('responses', 'keepalive'), eventsOf('messages', 'ping')]), [
    ['response.created', 'response.in_progress', 'keepalive'],
    ['ping']
  ])
})

test('log probabilities come with their text', async (t) => {
  const { stream } = await startServer(t, { model: await loadScript(t, BRIEF) })
  const chat = await stream(CHAT, { ...ROUTES[CHAT]('Hi'), logprobs: true })
  const completion = await stream('completions', { prompt: '<|assistant|>', logprobs: 0 })
  const response = await stream('responses', { input: 'Hi', top_logprobs: 1 })
  const tokensIn = (list) => list?.map(({ token }) => token).join('')
  const pairs = [
    chat.map(({ choices: [each] }) => [each.delta.content, tokensIn(each.logprobs?.content)]),
    completion.map(({ choices: [each] }) => [each.text, each.logprobs?.tokens.join('')]),
    response
      .filter(({ type }) => type === 'response.output_text.delta')
      .map((each) => [each.delta, tokensIn(each.logprobs)])
  ]
  for (const all of pairs) {
    const written = all.filter(([text, tokens]) => text || tokens)
    t.ok(written.length > 1 && written.every(([text, tokens]) => text === tokens), `${written}`)
  }
})

test('stalled uploads and a full queue keep no other client waiting', async (t) => {
  const { baseURL, post, model } = await startScripted(t, ['Yes.'], {
    apiKey: ['one', 'two'],
    maxRequests: 2
  })
  const as = (key) => ({ headers: { 'x-api-key': key } })
  const stall = async () => {
    const headers = { ...as('one').headers, 'content-length': 100, expect: '100-continue' }
    const request = http.request(`${baseURL}/${CHAT}`, { method: 'POST', headers })
    request.on('error', () => {})
    await once(request, 'continue')
    return {
      status: new Promise((resolve) => request.on('response', (r) => resolve(r.statusCode)))
    }
  }
  const [oldest] = [await stall(), await stall()]
  const statusAs = async (key) => (await post(CHAT, ROUTES[CHAT]('Hi'), as(key))).status
  t.is(await statusAs('two'), 200)
  t.is(await statusAs('one'), 200, 'the oldest upload of its own key makes room')
  t.is(await oldest.status, 408)

  await model.suspend()
  const waiting = [statusAs('one'), statusAs('one'), statusAs('one')]
  t.is(await Promise.race(waiting), 429)
  const other = statusAs('two')
  await Promise.race([other, new Promise((resolve) => setTimeout(resolve, 100))])
  await model.resume()
  t.is(await other, 200)
  t.alike((await Promise.all(waiting)).sort(), [200, 200, 429])
})

test('a container may reach its host', async (t) => {
  const { url } = await startScripted(t, ['Yes.'])
  const statusAt = async (host) => {
    const [response] = await once(http.get(`${url}/health`, { headers: { host } }), 'response')
    return response.resume().statusCode
  }
  t.is(await statusAt('host.docker.internal:8080'), 200)
  t.is(await statusAt('host.containers.internal'), 200)
  t.is(await statusAt('host.docker.internal.a.test'), 403)
})
