// thinkcap/mcp and `chat --mcp`, with the official SDK's clients and a server of our own.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { json } = require('node:stream/consumers')
const { mcpTools } = require('thinkcap/mcp')
const { scriptedModel } = require('thinkcap/testing')
const { bin } = require('../../package.json')
const models = require('../fixtures/models')
const { answer } = require('../fixtures/programs/mcp-server')
const { EOS } = require('../fixtures/vocabulary')
const { ROOT, collect, fails, fileOf, vendoredTemplate } = require('../helpers')
const { listen } = require('../helpers/hub')
const { exec, until } = require('../helpers/processes')

const SERVER = {
  command: process.execPath,
  args: [require.resolve('../fixtures/programs/mcp-server')]
}
const SDKS = {
  1: {
    ...require('@modelcontextprotocol/sdk/client/index.js'),
    ...require('@modelcontextprotocol/sdk/client/stdio.js')
  },
  2: {
    ...require('@modelcontextprotocol/client'),
    ...require('@modelcontextprotocol/client/stdio')
  }
}

// A transport to the server in this process. `received` has all that the server got.
const inProcess = () => ({
  received: [],
  async start() {},
  async close() {},
  async send(message) {
    this.received.push(message)
    const reply = answer(message)
    if (reply) setImmediate(() => this.onmessage(reply))
  }
})

async function connected(t, sdk, transport = inProcess()) {
  const client = new sdk.Client({ name: 'test', version: '1' })
  t.teardown(() => client.close())
  await client.connect(transport)
  return client
}

async function calling(t, tools, names, options) {
  const toolCalls = names.map((name) => ({ name, arguments: { id: 7 } }))
  const model = scriptedModel([{ toolCalls }, 'Done.'])
  t.teardown(() => model.unload())
  await model.load()
  return model.act([...tools, { role: 'user', content: 'Go.' }], options)
}

for (const [version, sdk] of Object.entries(SDKS)) {
  for (const way of ['in process', 'over stdio']) {
    test(`SDK ${version}, ${way}: all pages are listed, and content is unwrapped`, async (t) => {
      const transport = way === 'in process' ? inProcess() : new sdk.StdioClientTransport(SERVER)
      const tools = await mcpTools(await connected(t, sdk, transport))
      t.alike(
        tools.map(({ name }) => name),
        ['read', 'remove', 'fail', 'count', 'photo', 'hang']
      )
      const response = await calling(t, tools, ['read', 'fail', 'count', 'photo'], {
        approve: () => true
      })
      const events = (await collect(response.events())).filter(({ type }) => type === 'tool-result')
      const { read, fail, count, photo } = Object.fromEntries(
        events.map((each) => [each.name, each])
      )
      t.alike([read.content, read.error], ['Note 7\nMilk', undefined])
      t.alike(JSON.parse(fail.content), { success: false, error: 'No such note.' })
      t.is(fail.error.message, 'No such note.')
      t.is(count.content, '{"notes":2}')
      t.alike(photo.content, [
        { type: 'text', text: 'A cat' },
        { type: 'media', content: 'data:;base64,AAAA' }
      ])
    })
  }

  test(`SDK ${version}: a cancel reaches the server`, async (t) => {
    const transport = inProcess()
    const sent = (method) => transport.received.find((each) => each.method === method)
    const tools = await mcpTools(await connected(t, sdk, transport), { allow: ['hang'] })
    const response = await calling(t, tools, ['hang'])
    await until(() => sent('tools/call'))
    await response.cancel()
    t.is(sent('notifications/cancelled').params.requestId, sent('tools/call').id)
  })
}

test('every tool needs approval, unless the app says otherwise', async (t) => {
  const client = await connected(t, SDKS[2])
  const pendingUnder = async (options) => {
    const names = ['read', 'remove'].map((name) => (options?.prefix ?? '') + name)
    const { pending } = await (await calling(t, await mcpTools(client, options), names)).result()
    return pending.map(({ name }) => name)
  }
  t.alike(await pendingUnder(), ['read', 'remove'])
  t.alike(await pendingUnder({ trustReadOnly: true }), ['remove'])
  t.alike(await pendingUnder({ allow: ['remove'], prefix: 'notes_' }), ['notes_read'])
  await fails(t, mcpTools(client, { allow: ['raed'] }), 'INVALID_ARGUMENT', /'read'.*'raed'/)
  await fails(t, mcpTools(client, { trust: true }), 'INVALID_ARGUMENT')
  await fails(t, mcpTools({}), 'INVALID_ARGUMENT', /MCP client/)
})

test('a list without end, or a server that fails, gives an error', async (t) => {
  const callTool = async () => ({})
  const endless = { callTool, listTools: async () => ({ tools: [], nextCursor: 'again' }) }
  await fails(t, mcpTools(endless), 'LIMIT_EXCEEDED', /pages/)
  const broken = { callTool, listTools: () => Promise.reject(new Error('Not connected')) }
  await fails(t, mcpTools(broken), 'BACKEND_UNAVAILABLE', /Not connected/)
})

// The model calls `name`, and then says "Done."
async function chatWith(t, name = 'remove') {
  const call = `\n{"name": "${name}", "arguments": {"id": 7}}\n`
  const script = {
    '\n': '<tool_call>',
    '@': 'Done.',
    ...models.chain('<tool_call>', call, '</tool_call>', EOS)
  }
  const template = `${vendoredTemplate('Qwen-Qwen3-0.6B')}{{ '@' if add_generation_prompt and messages[-1].role == 'tool' }}`
  const model = await fileOf(
    t,
    models.scriptedModel(script, { metadata: { 'tokenizer.chat_template': ['string', template] } })
  )
  const [file, saved] = ['servers.json', 'chat'].map((each) => path.join(path.dirname(model), each))
  const flags = '--device cpu --threads 1 --temp 0 --budget -1 --ctx_size 4096'.split(' ')
  const command = [process.execPath, path.join(ROOT, bin.thinkcap), 'chat', '-m', model, ...flags]
  return (servers, input, env) => {
    fs.writeFileSync(
      file,
      typeof servers === 'string' ? servers : JSON.stringify({ mcpServers: servers })
    )
    return exec([...command, '--mcp', file, '--save', saved], { input, env })
  }
}

test('chat asks before a call, and asks again after a restart', { timeout: 120_000 }, async (t) => {
  const chat = await chatWith(t)
  const servers = { notes: SERVER, old: { command: 'none', disabled: true } }
  const left = await chat(servers, 'Remove it.\n')
  t.alike([left.stdout, left.code], ['', 0])
  t.ok(
    left.stderr.includes('Run remove with {"id":7}?') && !left.stderr.includes('Removed'),
    left.stderr
  )
  const { stdout, stderr } = await chat(servers, 'Y\nAgain.\n\n')
  t.is(stdout, 'Done.\nDone.\n')
  t.ok(/remove: Removed 7\n.*remove: The user has refused/s.test(stderr), stderr)
})

test('chat reads the file as editors write it', { timeout: 120_000 }, async (t) => {
  const chat = await chatWith(t, 'my_notes_remove')
  const { url } = await listen(t, async (request, response) => {
    const reply = request.method === 'POST' && answer(await json(request))
    response.writeHead(reply ? 200 : request.method === 'POST' ? 202 : 405, {
      'content-type': 'application/json'
    })
    response.end(reply ? JSON.stringify(reply) : undefined)
  })
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the file's own syntax.
  const env = { MCP_WORD: ' ${env:WORD}' }
  const servers = {
    'my notes': { ...SERVER, env, alwaysAllow: ['remove'], colour: 'red' },
    far: { url }
  }
  const file = `\uFEFF${JSON.stringify({ servers }, null, 2).replaceAll('\n', '\r\n')}`
  const { stdout, stderr } = await chat(file, 'Remove it.\n', { WORD: 'today' })
  t.is(stdout, 'Done.\n')
  t.ok(/my notes.colour is not used.*my_notes_remove: Removed 7 today/s.test(stderr), stderr)

  for (const [given, code, message] of [
    [file, 2, /no such variable/],
    ['{ // Mine\n}', 2, /no comments/],
    ['{}', 2, /mcpServers/],
    [{ notes: { args: [] } }, 2, /a command, or/],
    [{ notes: { ...SERVER, args: 'a b' } }, 2, /a list for notes.args/],
    [{ notes: { ...SERVER, args: ['-e', 'console.error("No key")'] } }, 1, /'notes'.*\nNo key/],
    [{ good: SERVER, notes: { command: 'no-such-program' } }, 1, /'notes'.*ENOENT/]
  ]) {
    const result = await chat(given, '')
    t.alike([result.code, message.test(result.stderr)], [code, true], result.stderr)
  }
})
