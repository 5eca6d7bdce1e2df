// What `act` does around calls that were interrupted, and whose turn it is while a tool runs.
const test = require('brittle')
const { payBills, paymentsConfig, paymentsModel } = require('../fixtures/payments')
const { PACKAGE, abortable, ask, collect, fails, load, recorder, sleep } = require('../helpers')

const { contentParts, scriptedModel } = require(`${PACKAGE}/dist/lib/testing`)

const CHAT = { cacheKey: 'chat', saveCacheToDisk: true }
const QUESTION = { role: 'user', content: 'Send it.' }
const SENDS = { toolCalls: [{ name: 'send', arguments: { to: 'A', text: 'Hi' } }] }
const SENDS_AGAIN = { toolCalls: [{ name: 'send', arguments: '{"text":"Hi","to":"A"}' }] }

const toolOf = (execute, name = 'send') => {
  return { type: 'function', name, parameters: { type: 'object' }, execute }
}
const act = async (model, prompt, options) => (await model.act(prompt, options)).result()
const contentsOf = (messages) => messages.flatMap(({ content }) => content ?? [])

async function loaded(replies, options) {
  const model = scriptedModel(replies, options)
  await model.load()
  return model
}

/** Cancels a loop while its tool runs. `finish` ends that tool. */
async function interrupt(model, options) {
  const [signal, tool] = [abortable(), {}]
  const hangs = toolOf(() => {
    signal.abort()
    return new Promise((resolve) => Object.assign(tool, { finish: resolve }))
  })
  return { ...(await act(model, [hangs, QUESTION], { ...options, signal })), ...tool }
}

for (const [kind, options] of Object.entries({ 'a conversation': CHAT, "the app's history": {} })) {
  test(`${kind}: a call with an unknown outcome is run again only if the app allows it`, async (t) => {
    const model = await loaded([SENDS, ...Array(4).fill([SENDS_AGAIN, 'Well.']).flat()])
    const history = [QUESTION, ...(await interrupt(model, options)).messages]
    let sent = 0
    const goOn = async (more) => {
      const prompt = [toolOf(() => ++sent), ...(options.cacheKey ? [] : history), QUESTION]
      const response = await model.act(prompt, { ...options, ...more })
      const events = await collect(response.events())
      const result = await response.result()
      history.push(QUESTION, ...result.messages)
      return { ...result, error: events.find(({ type }) => type === 'tool-result').error }
    }
    const refused = await goOn()
    t.alike([sent, refused.error.code], [0, 'OUTCOME_UNKNOWN'])
    t.alike(refused.unknownCalls[0].arguments, SENDS.toolCalls[0].arguments)
    t.ok(/outcome is unknown/.test(refused.warnings[0]))
    t.ok(/outcome of this call is unknown/.test(contentsOf(model.requests[1].messages).join()))

    await goOn({ retryUnknown: ({ name }) => name !== 'send' })
    t.is(sent, 0, 'a refusal does not settle it')
    await goOn({ retryUnknown: async ({ arguments: { to } }) => to === 'A' })
    t.is(sent, 1)
    t.alike([(await goOn()).unknownCalls, sent], [[], 2], 'an equal call has had a result since')
  })
}

test('a call that was left without a result has an unknown outcome', async (t) => {
  const model = await loaded([SENDS, SENDS_AGAIN, 'Well.'])
  const send = toolOf(() => t.fail('it ran'))
  await ask(model, [send, QUESTION], {}, CHAT)
  t.is((await act(model, [send, QUESTION], CHAT)).unknownCalls.length, 1)
  t.ok(/is unknown/.test(model.requests[1].messages[2].content))
})

test('a result that the app passes takes the place of the unknown outcome', async (t) => {
  const model = await loaded([SENDS, 'Well.'])
  const [{ id }] = (await interrupt(model, CHAT)).toolCalls
  const found = { role: 'tool', tool_call_id: id, content: 'It had been sent.' }
  const { unknownCalls } = await act(model, [toolOf(() => {}), found], CHAT)
  t.alike([unknownCalls, model.requests[1].messages.slice(2)], [[], [found]])
})

test('the result of a tool that ends after its loop takes the place of the unknown outcome', async (t) => {
  const logger = recorder()
  const model = await loaded([SENDS, SENDS], { logger })
  for (const options of [CHAT, {}]) (await interrupt(model, options)).finish('Sent.')
  await sleep(20)
  await model.forget(CHAT.cacheKey)
  t.alike(contentsOf(await model.messages(CHAT.cacheKey)), ['Send it.', '', 'Sent.'])
  t.ok(logger.lines.warn.length === 1 && /was not kept/.test(logger.lines.warn[0]))
})

test('tools_compact keeps a call whose outcome is unknown, and drops the others', async (t) => {
  const other = { toolCalls: [{ name: 'send', arguments: {} }] }
  const model = await loaded([SENDS, other, 'Well.'], { config: { tools_compact: true } })
  await interrupt(model, CHAT)
  await act(model, [toolOf(() => 'Sent.')], CHAT)
  const roles = (await model.messages(CHAT.cacheKey)).map(({ role }) => role)
  t.alike(roles, ['user', 'assistant', 'tool', 'assistant'])
})

test('an error from act has the messages so far, and the conversation keeps them', async (t) => {
  const model = await loaded([SENDS, new Error('Boom')])
  const error = await act(model, [toolOf(() => 'Sent.'), QUESTION], CHAT).catch((each) => each)
  t.alike([error.code, contentsOf(error.messages)], ['BACKEND_FAILED', ['', 'Sent.']])
  t.alike((await model.messages(CHAT.cacheKey)).slice(1, 3), error.messages)
})

test('while a tool runs, other work on its conversation waits, but it can be read', async (t) => {
  const model = await loaded([SENDS, 'Done.', 'Second.'])
  let others
  const send = toolOf(async () => {
    const run = await model.run('Next', CHAT)
    const unwanted = await model.run('Never', CHAT)
    others = Promise.all([run.result(), model.rewind(CHAT.cacheKey, -1)])
    await unwanted.cancel()
    await fails(t, unwanted.result(), 'CANCELLED')
    await fails(t, model.run('Now', { ...CHAT, rejectWhenBusy: true }), 'RUN_BUSY')
    await sleep(10)
    return `${(await model.messages(CHAT.cacheKey))[0].content} Sent.`
  })
  await act(model, [send, QUESTION], CHAT)
  await others
  const expected = ['Send it.', '', 'Send it. Sent.', 'Done.', 'Next']
  t.alike(contentsOf(await model.messages(CHAT.cacheKey)), expected)
})

test('act offers only the tools that it is given, and run keeps them all', async (t) => {
  const model = await loaded(() => 'Well.')
  const [a, b, c] = ['a', 'b', 'c'].map((name) => toolOf(() => {}, name))
  await act(model, [a, b, QUESTION], CHAT)
  await act(model, [b, QUESTION], CHAT)
  await ask(model, [c, QUESTION], {}, CHAT)
  const offered = model.requests.map(({ tools }) => tools.map(({ name }) => name).join(''))
  t.alike(offered, ['ab', 'b', 'bc'])
})

test('system and developer messages at the head of a run replace those of their role', async (t) => {
  const model = await loaded(() => 'Well.')
  const [system, developer] = ['system', 'developer'].map((role) => (content) => ({
    role,
    content
  }))
  for (const [head, expected] of [
    [[developer('d1')], ['d1']],
    [[developer('d2')], ['d2']],
    [[system('s1')], ['s1', 'd2']],
    [
      [system('s2'), developer('d3')],
      ['s2', 'd3']
    ],
    [[developer('d4')], ['s2', 'd4']]
  ]) {
    await ask(model, [...head, QUESTION], {}, CHAT)
    const { messages } = model.requests.at(-1)
    t.alike(
      contentsOf(messages).filter((text) => /\d/.test(text)),
      expected
    )
  }
})

test('an image that the model cannot take does not spoil the conversation', async (t) => {
  const model = await load(t, paymentsModel(), paymentsConfig())
  const cacheKey = `${await t.tmp()}/chat`
  const parts = [
    { type: 'text', text: 'Paid 1.' },
    { type: 'media', content: new Uint8Array(9) }
  ]
  const pay = toolOf(() => contentParts(parts), 'pay')
  const { messages } = await act(model, [pay, QUESTION], { cacheKey, maxSteps: 2 })
  t.ok(/^Paid 1\.\nIts images or sounds cannot be shown: .*projector/.test(messages[1].content))
  t.is((await payBills(model, cacheKey, { note: () => {} })).text, 'Finished.')
})
