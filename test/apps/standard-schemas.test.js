// Schemas of other libraries, and mismatches, through the worklet and the server.
const test = require('brittle')
const { Duplex, PassThrough } = require('node:stream')
const { connect, serve } = require('thinkcap/worklet')
const { z } = require('zod')
const { chain } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { ask, fails, loadScript, promptsOf } = require('../helpers')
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

test("zod's common types are enforced without a warning, and arrive as their values", async (t) => {
  const day = new Date('2027-03-03')
  for (const [schema, written, value = written] of [
    [z.coerce.date(), '2027-03-03', day],
    [z.coerce.date().min(new Date(0)).describe('Due'), '2027-03-03T00:00:00Z', day],
    [z.coerce.date().nullable(), null],
    [z.coerce.bigint(), 12, 12n],
    [z.coerce.number(), 1.5],
    [z.email(), "o'neil+shop@mail.example.org"],
    [z.url(), 'https://example.org/é?a=1'],
    [z.uuid(), '123e4567-e89b-42d3-a456-426614174000'],
    [z.iso.date(), '2028-02-29'],
    [z.iso.datetime(), '2027-03-03T10:00:00Z'],
    [z.iso.time(), '10:15'],
    [z.ipv4(), '192.0.2.1'],
    [z.e164(), '+4712345678'],
    [z.int().positive(), 3],
    [z.stringbool(), 'yes', true],
    [z.string().trim().toLowerCase(), ' A', 'a'],
    [z.enum(['a', 'b']).default('a'), 'b'],
    [z.record(z.string(), z.number()), { a: 1 }],
    [z.tuple([z.string(), z.boolean()]), ['a', true]],
    [
      z.discriminatedUnion(
        'kind',
        ['a', 'b'].map((kind) => z.object({ kind: z.literal(kind) }))
      ),
      { kind: 'b' }
    ]
  ]) {
    const text = JSON.stringify({ field: written })
    const json_schema = z.object({ field: schema })
    const { object, warnings } = await ask(await loadWriter(t, text), 'Hi', { json_schema })
    t.alike([object, warnings], [{ field: value }, []], text)
  }
})

test('a model cannot write a bad email, and a type that JSON lacks is refused', async (t) => {
  const script = { '</think>': ['"a..b@c.de"', '"a.b@c.de"'] }
  const model = await loadScript(t, script, { reasoning_budget: 0 })
  t.is((await ask(model, 'Hi', { json_schema: z.email() })).object, 'a.b@c.de')
  const refuses = (field, message) =>
    fails(t, ask(model, 'Hi', { json_schema: z.object({ field }) }), 'INVALID_GRAMMAR', message)
  await refuses(z.date(), /Use z.coerce.date\(\)/)
  await refuses(z.set(z.string()), /z.set\(\)/)
})

test('the model reads the same words for a schema through run, the worklet and the server', async (t) => {
  const model = await loadWriter(t, '{"price":5}')
  const json_schema = z.object({ price: z.int().describe('In cents') })
  const schema = z.toJSONSchema(json_schema)
  const { post } = await startServer(t, { model })
  const prompts = promptsOf(model)
  const [messages, reasoning_budget] = [[{ role: 'user', content: 'Hi' }], 0]
  await ask(model, messages, { json_schema })
  await ask(throughWorklet(t, model), messages, { json_schema })
  const format = { type: 'json_schema', schema }
  await post('chat/completions', { messages, reasoning_budget, response_format: format })
  await post('responses', { input: messages, reasoning_budget, text: { format } })
  await post('messages', { messages, reasoning_budget, output_config: { format } })
  t.alike([prompts.length, new Set(prompts).size, prompts[0].includes('In cents')], [5, 1, true])
})
