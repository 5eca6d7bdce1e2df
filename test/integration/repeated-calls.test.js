// Whether `act` makes a call again is for the tool's author to say.
const test = require('brittle')
const { PACKAGE, collect, fails } = require('../helpers')

const { scriptedModel } = require(`${PACKAGE}/dist/lib/testing`)

const QUESTION = { role: 'user', content: 'Pay the bill.' }
const calls = (...all) => ({ toolCalls: all.map((each) => ({ name: 'pay', arguments: each })) })

/** The tool answers each attempt with the next of `outcomes`, and throws those that are errors. */
async function act(replies, options, outcomes = []) {
  const model = scriptedModel([...replies, 'Paid.'])
  await model.load()
  const made = []
  const execute = async (args) => {
    const outcome = outcomes[made.push(args) - 1] ?? `receipt ${made.length}`
    if (outcome instanceof Error) throw outcome
    return outcome
  }
  const pay = { type: 'function', name: 'pay', parameters: { type: 'object' }, execute, ...options }
  const response = await model.act([pay, QUESTION])
  const results = (await collect(response.events())).filter(({ type }) => type === 'tool-result')
  return { made, results, ...(await response.result()) }
}

test('an equal call is made again, in the same step and in a later one', async (t) => {
  const { made } = await act([calls({ sides: 20 }, { sides: 20 }), calls({ sides: 20 })])
  t.is(made.length, 3)
})

test('under once, the model and the app are told of a repeat, and it is not run', async (t) => {
  const [first, same] = ['{"to":"A","sum":{"a":1,"b":2}}', '{"sum":{"b":2.0,"a":1},"to":"A"}']
  const { made, results, messages, toolCalls } = await act([calls(first, same), calls(first)], {
    once: true
  })
  t.is(made.length, 1)
  const { id } = toolCalls[0]
  t.alike(
    results.map(({ repeats, value, error }) => [repeats, value, error]),
    [undefined, id, id].map((repeats) => [repeats, 'receipt 1', undefined])
  )
  t.ok(/not run again.*receipt 1/.test(messages.at(-2).content))
})

test('under once, a call is made if the equal one failed, or if it differs at all', async (t) => {
  const once = { once: 'true' }
  const retried = await act([calls({}, {}), calls({}), calls({})], once, [
    new Error('ETIMEDOUT'),
    new Error('ETIMEDOUT')
  ])
  t.is(retried.made.length, 3)
  const orders = ['{"n":1234567890123456789}', '{"n":1234567890123456788}']
  const differing = await act([calls({ at: 'everyday' }, { at: 'every day' }, ...orders)], once)
  t.is(differing.made.length, 4)
  await fails(t, act([], { once: 'daily' }), 'INVALID_ARGUMENT', /once/)
})
