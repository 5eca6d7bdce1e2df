// Schemas of other libraries, and mismatches, through the worklet and the server.
const test = require('brittle')
const { Duplex, PassThrough } = require('node:stream')
const { connect, serve } = require('thinkcap/worklet')
const { z } = require('zod')
const { chain } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { ask, fails, loadScript } = require('../helpers')
const { WEATHER, loadCaller, startServer } = require('../helpers/server')

const loadWriter = (t, text) => loadScript(t, chain('</think>', text, EOS), { reasoning_budget: 0 })

function throughWorklet(t, model) {
  const [there, back] = [new PassThrough(), new PassThrough()]
  serve(model, Duplex.from({ readable: there, writable: back }))
  const stream = Duplex.from({ readable: back, writable: there })
  t.teardown(() => stream.destroy())
  return connect(stream)
}

// Each library's schema of a city whose name passes `check`, and becomes its length.
async function citySchemas(check) {
  const [{ type }, v, { toStandardJsonSchema }] = await Promise.all(
    ['arktype', 'valibot', '@valibot/to-json-schema'].map((name) => import(name))
  )
  const lengthOf = (name) => name.length
  const arkName = type('string').pipe((name, context) =>
    check(name) ? name.length : context.error('a known city')
  )
  return [
    z.object({ city: z.string().refine(check).transform(lengthOf) }),
    type({ city: arkName }),
    toStandardJsonSchema(
      v.object({
        city: v.pipe(v.string(), v.transform(String), v.check(check), v.transform(lengthOf))
      })
    )
  ]
}

test('zod, ArkType and Valibot shape an answer and a call, on both sides of a worklet', async (t) => {
  const [writer, caller] = [await loadWriter(t, '{"city":"Oslo"}'), await loadCaller(t)]
  const callOf = async (model, parameters) => {
    const tool = { type: 'function', name: 'weather', parameters }
    return (await ask(model, [tool, { role: 'user', content: 'Hi' }])).toolCalls[0]
  }
  for (const reach of [(model) => model, (model) => throughWorklet(t, model)]) {
    const [answering, calling] = [reach(writer), reach(caller)]
    for (const json_schema of await citySchemas(() => true)) {
      t.alike((await ask(answering, 'Hi', { json_schema })).object, { city: 4 })
      t.alike((await callOf(calling, json_schema)).arguments, { city: 4 })
    }
    for (const json_schema of await citySchemas(() => false)) {
      await fails(t, ask(answering, 'Hi', { json_schema }), 'SCHEMA_MISMATCH', /at \/city/)
      t.is((await callOf(calling, json_schema)).error.path, '/city')
    }
  }
  const plain = (await import('valibot')).string()
  await fails(
    t,
    ask(writer, 'Hi', { json_schema: plain }),
    'INVALID_GRAMMAR',
    /toStandardJsonSchema/
  )
})

const NOT_OSLO = { type: 'object', properties: { city: { not: { const: 'Oslo' } } } }

test('a mismatch crosses the worklet whole', async (t) => {
  const writer = throughWorklet(t, await loadWriter(t, '{"city":"Oslo"}'))
  const caller = throughWorklet(t, await loadCaller(t))
  const tool = { type: 'function', name: 'weather', parameters: NOT_OSLO }
  for (const error of [
    await ask(writer, 'Hi', { json_schema: NOT_OSLO }).catch((caught) => caught),
    (await ask(caller, [tool, { role: 'user', content: 'Hi' }])).toolCalls[0].error
  ]) {
    await fails(t, Promise.reject(error), 'SCHEMA_MISMATCH', /'not' at \/city/)
    t.alike([error.text, error.path, error.keyword], ['{"city":"Oslo"}', '/city', 'not'])
  }
})

test("a server's client is told of a mismatch", async (t) => {
  const messages = [{ role: 'user', content: 'Hi' }]
  const response_format = { type: 'json_schema', json_schema: { schema: NOT_OSLO } }
  const tools = [{ ...WEATHER, function: { ...WEATHER.function, parameters: NOT_OSLO } }]
  for (const [model, more] of [
    [await loadWriter(t, '{"city":"Oslo"}'), { response_format, reasoning_effort: 'none' }],
    [await loadCaller(t), { tools, reasoning_budget: -1 }]
  ]) {
    const { post } = await startServer(t, { model })
    const { status, error } = await post('chat/completions', { messages, ...more })
    t.alike([status, error?.code], [500, 'schema_mismatch'])
  }
})
