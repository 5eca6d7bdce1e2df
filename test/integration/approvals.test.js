// Calls that need the user's approval, on a model that pays bill 1, then 2 and 3, then 4.
const test = require('brittle')
const path = require('path')
const { paymentsConfig, paymentsModel } = require('../fixtures/payments')
const { Llm, PACKAGE, abortable, collect, fails, fileOf } = require('../helpers')
const { streamPair } = require('../helpers/streams')

const { AWAITS_APPROVAL, UNKNOWN_OUTCOME } = require(`${PACKAGE}/dist/lib/options/late-results`)
const { scriptedModel } = require(`${PACKAGE}/dist/lib/testing`)
const { connect, serve } = require(`${PACKAGE}/dist/lib/worklet`)

const QUESTION = { role: 'user', content: 'Pay the bills.' }
const billsOf = (calls) => calls.map((call) => call.arguments.bill)
const resultsIn = (messages) =>
  messages.filter(({ role }) => role === 'tool').map(({ content }) => content)
const all = (calls, decision) => Object.fromEntries(calls.map(({ id }) => [id, decision]))
const act = async (model, ...args) => (await model.act(...args)).result()

function payTool(needsApproval = true, more = {}) {
  const paid = []
  const execute = ({ bill }) => `Paid ${paid[paid.push(bill) - 1]}.`
  const parameters = { type: 'object', properties: { bill: { type: 'integer' } } }
  return {
    paid,
    pay: { type: 'function', name: 'pay', parameters, needsApproval, execute, ...more }
  }
}

// Each call of `open` stands for a new process: it shares only the files.
async function setUp(t, way = 'direct') {
  const file = await fileOf(t, paymentsModel())
  const open = async () => {
    const llm = new Llm({ files: { model: file }, config: paymentsConfig() })
    t.teardown(() => llm.unload())
    await llm.load()
    if (way === 'direct') return llm
    const [near, far] = streamPair()
    serve(llm, far)
    t.teardown(() => near.destroy())
    return connect(near)
  }
  return { open, saved: { cacheKey: path.join(await t.tmp(), 'chat'), saveCacheToDisk: true } }
}

// It makes the calls of each step in turn, and then says "Done."
async function scripted(t, ...steps) {
  const callsOf = (bills) => bills.map((bill) => ({ name: 'pay', arguments: { bill } }))
  const model = scriptedModel([
    ...steps.map((bills) => ({ toolCalls: callsOf(bills) })),
    'Done.',
    'Done.'
  ])
  t.teardown(() => model.unload())
  await model.load()
  return model
}

for (const way of ['direct', 'worklet']) {
  test(`${way}: a pending call outlives a restart, and its approval is used once`, async (t) => {
    const { open, saved } = await setUp(t, way)
    const { pay, paid } = payTool(({ bill }) => bill === 3)
    const { pending, text, stats } = await act(await open(), [pay, QUESTION], saved)
    t.alike([billsOf(pending), paid, text, stats.stopReason], [[3], [1, 2], '', 'eos'])

    const asked = await act(await open(), [pay], saved)
    t.alike([asked.pending, asked.steps, paid], [pending, [], [1, 2]], 'a later process finds it')

    // Even without saveCacheToDisk, the file learns that the call was run.
    const options = { cacheKey: saved.cacheKey, approvals: all(pending, true) }
    const done = await act(await open(), [pay], options)
    t.alike([done.text, done.pending, paid], ['Finished.', [], [1, 2, 3, 4]])
    t.alike(resultsIn(await Llm.readConversation(saved.cacheKey)), [
      'Paid 1.',
      'Paid 2.',
      'Paid 3.'
    ])
    await fails(t, act(await open(), [pay], options), 'INVALID_ARGUMENT', /no such call is pending/)
    t.alike(paid, [1, 2, 3, 4])
  })
}

test('the file has a call as pending while the user thinks, and as unknown while it runs', async (t) => {
  const { open, saved } = await setUp(t)
  const seen = []
  const look = async () => seen.push(resultsIn(await Llm.readConversation(saved.cacheKey)).at(-1))
  const execute = ({ bill }) =>
    (bill === 1 ? look() : Promise.resolve()).then(() => `Paid ${bill}.`)
  const { pay } = payTool(({ bill }) => bill === 1, { execute })
  const approve = () => look().then(() => true)
  t.is((await act(await open(), [pay, QUESTION], { ...saved, approve })).text, 'Finished.')
  t.alike(seen, [AWAITS_APPROVAL, UNKNOWN_OUTCOME])
})

test('a second process cannot decide a call that the first is running', async (t) => {
  for (const decision of [true, false]) {
    const { open, saved } = await setUp(t)
    const [first, second] = [await open(), await open()]
    const { pay, paid } = payTool(({ bill }) => bill === 1)
    const { pending } = await act(first, [pay, QUESTION], saved)
    // The second is asked, the first then starts its tool, and the second answers while that runs.
    let firstLoop
    const approve = () =>
      new Promise((answer) => {
        const execute = async (values) => {
          answer(decision)
          await secondLoop.catch(() => {})
          return pay.execute(values)
        }
        firstLoop = act(first, [{ ...pay, execute }], { ...saved, approvals: all(pending, true) })
      })
    const secondLoop = act(second, [pay], { ...saved, approve })
    await fails(t, secondLoop, 'CACHE_FAILED', /no longer waits/)
    t.alike([(await firstLoop).text, paid], ['Finished.', [1, 2, 3, 4]])
  }
})

test("an app's own history goes on from its pending calls, one decision at a time", async (t) => {
  const model = await scripted(t, [1, 2])
  const { pay, paid } = payTool()
  const history = [pay, QUESTION]
  const turn = async (options) => {
    const result = await act(model, history, options)
    history.push(...JSON.parse(JSON.stringify(result.messages)))
    return result
  }
  const [one, two] = (await turn()).pending
  t.alike((await turn({ approvals: all([two], true) })).pending, [one])
  t.alike([paid, model.requests.length], [[2], 1])
  await fails(t, turn({ approvals: all([two], true) }), 'INVALID_ARGUMENT', /no such call/)
  t.is((await turn({ approvals: all([one], false) })).text, 'Done.')
  const [refusal, receipt, ...others] = resultsIn(model.requests[1].messages)
  t.alike([/declined/.test(refusal), receipt, others, paid], [true, 'Paid 2.', [], [2]])
})

test('approve is asked about one call at a time, and only true lets it run', async (t) => {
  const model = await scripted(t, [1, 2, 3, 4])
  const { pay, paid } = payTool()
  const order = []
  const approve = async ({ arguments: { bill } }) => {
    order.push(bill)
    await new Promise((resolve) => setTimeout(resolve, 1))
    order.push(-bill)
    if (bill === 4) throw new Error('No screen.')
    return [true, false, 'no'][bill - 1]
  }
  const events = await collect((await model.act([pay, QUESTION], { approve })).events())
  t.alike([order, paid], [[1, -1, 2, -2, 3, -3, 4, -4], [1]])
  const errors = events.filter(({ type }) => type === 'tool-result').map(({ error }) => error)
  t.alike(
    errors.map((error) => error?.code),
    [undefined, ...Array(3).fill('NOT_APPROVED')]
  )
  t.is(errors[3].cause.message, 'No screen.')
})

test('the user is not asked twice in a turn about a refused call, or about one that cannot run', async (t) => {
  const model = await scripted(t, [1, 1], [1, 'one'], [2], [2])
  const { pay, paid } = payTool(true, { once: true })
  const asked = []
  const approve = ({ arguments: { bill } }) => asked.push(bill) && bill === 2
  t.is((await act(model, [pay, QUESTION], { approve })).text, 'Done.')
  t.alike([asked, paid], [[1, 2], [2]])
})

test('a refusal holds for the rest of the turn, also in a later act', async (t) => {
  const model = await scripted(t, [1], [2], [1])
  const { pay, paid } = payTool()
  const decide = ({ pending }, decision) =>
    act(model, [pay], { cacheKey: 'a', approvals: all(pending, decision) })
  const second = await decide(await act(model, [pay, QUESTION], { cacheKey: 'a' }), false)
  const last = await decide(second, true)
  t.alike([last.text, last.pending, paid], ['Done.', [], [2]])
})

test('a call is not run if its needsApproval throws', async (t) => {
  const { pay, paid } = payTool(() => Promise.reject(new Error('No rules.')))
  const { messages } = await act(await scripted(t, [1]), [pay, QUESTION])
  t.alike([paid, /not done/.test(resultsIn(messages)[0])], [[], true])
})

test('a cancel during the question leaves the call pending', async (t) => {
  const model = await scripted(t, [1])
  const { pay, paid } = payTool()
  const signal = abortable()
  const approve = () => new Promise(() => signal.abort())
  const { pending, stats } = await act(model, [pay, QUESTION], { cacheKey: 'a', approve, signal })
  t.alike([billsOf(pending), stats.stopReason, paid], [[1], 'cancelled', []])
  const { text, unknownCalls } = await act(model, [pay], { cacheKey: 'a', approve: () => true })
  t.alike([text, unknownCalls, paid], ['Done.', [], [1]])
})

test('a new message is answered, and an undecided call before it can no longer run', async (t) => {
  const model = await scripted(t, [1, 2])
  const { pay, paid } = payTool()
  const [one, two] = (await act(model, [pay, QUESTION], { cacheKey: 'a' })).pending
  const more = { role: 'user', content: 'Only the first.' }
  const { text, pending } = await act(model, [pay, more], {
    cacheKey: 'a',
    approvals: all([one], true)
  })
  t.alike([text, pending, paid], ['Done.', [], [1]])
  t.alike(
    model.requests[1].messages.slice(-3).map(({ content }) => content),
    ['Paid 1.', AWAITS_APPROVAL, more.content]
  )
  await fails(
    t,
    act(model, [pay], { cacheKey: 'a', approvals: all([two], true) }),
    'INVALID_ARGUMENT'
  )
})

test('bad input is refused before an approved call runs', async (t) => {
  const model = await scripted(t, [1])
  const { pay, paid } = payTool()
  const { pending } = await act(model, [pay, QUESTION], { cacheKey: 'a' })
  const options = { cacheKey: 'a', approvals: all(pending, true) }
  const refuses = (prompt, more, message) =>
    fails(t, act(model, prompt, { ...options, ...more }), 'INVALID_ARGUMENT', message)
  await refuses([pay], { generationParams: { tmp: 0 } }, /Did you mean 'temp'/)
  await refuses([pay], { approvals: all(pending, 'maybe') }, /true or false/)
  await refuses([pay], { approvals: [pending[0].id] }, /an object/)
  await refuses([], {}, /pass that tool/)
  await refuses([{ ...pay, needsApproval: 'often' }], {}, /needsApproval/)
  await refuses([{ ...pay, needs_approval: true }], {}, /Did you mean 'needsApproval'/)
  t.alike(paid, [])
  t.alike([(await act(model, [pay], options)).text, paid], ['Done.', [1]])
})

test("an approved call gets its arguments through the schema's transforms", async (t) => {
  const model = await scripted(t, [1])
  const validate = ({ bill }) => ({ value: { bill: 100 * bill } })
  const jsonSchema = { input: () => payTool().pay.parameters }
  const { pay, paid } = payTool(true, {
    parameters: { '~standard': { vendor: 'own', validate, jsonSchema } }
  })
  const { pending } = await act(model, [pay, QUESTION], { cacheKey: 'a' })
  await act(model, [pay], { cacheKey: 'a', approvals: all(pending, true) })
  t.alike([billsOf(pending), paid], [[100], [100]])
})

test('a step event comes before the events of each run', async (t) => {
  const response = await (await scripted(t, [1])).act([payTool(false).pay, QUESTION])
  const events = await collect(response.events())
  t.alike(
    events.map(({ type, index }) => index ?? type),
    [0, 'tool-call-delta', 'tool-call', 'tool-result', 1, 'text']
  )
})
