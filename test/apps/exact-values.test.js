// What a model and a tool give each other arrives as it was written.
const test = require('brittle')
const { Duplex, PassThrough } = require('node:stream')
const { contentParts, scriptedModel, tool } = require('thinkcap/testing')
const { connect, serve } = require('thinkcap/worklet')
const { z } = require('zod')
const { ask, fails } = require('../helpers')

const QUESTION = { role: 'user', content: 'Go.' }
const ORDER =
  '{"n":1234567890123456789,"more":[-9007199254740993.0,12,0.1,1e21,"1234567890123456789"]}'
const EXACT = {
  n: 1234567890123456789n,
  more: [-9007199254740993n, 12, 0.1, 1e21, '1234567890123456789']
}

function acrossStream(model) {
  const [up, down] = [new PassThrough(), new PassThrough()]
  serve(model, Duplex.from({ readable: up, writable: down }))
  return connect(Duplex.from({ readable: down, writable: up }))
}

for (const [kind, reach] of [
  ['local', (model) => model],
  ['worklet', acrossStream]
]) {
  const load = async (replies) => {
    const scripted = scriptedModel(replies)
    const model = reach(scripted)
    await model.load()
    return { model, requests: scripted.requests }
  }

  // The event of one call's result, and what the model is then given.
  const actWith = async (execute, { parameters, written } = {}) => {
    const toolCalls = [{ name: 'go', arguments: written }]
    const { model, requests } = await load([{ toolCalls }, 'Done.'])
    const response = await model.act([tool({ name: 'go', parameters, execute }), QUESTION])
    let event
    for await (const each of response.events()) if (each.type === 'tool-result') event = each
    return { event, seen: requests[1].messages.at(-1).content }
  }

  test(`${kind}: an integer too large for a number is a BigInt, there and back`, async (t) => {
    const parameters = { type: 'object', properties: { n: { type: 'integer' }, more: {} } }
    const { event, seen } = await actWith((given) => given, { parameters, written: ORDER })
    t.alike(event.value, EXACT)
    t.is(seen, ORDER.replace('.0,', ',').replace('e21', 'e+21'))

    const { model, requests } = await load([ORDER, 'Fine.'])
    t.alike((await ask(model, 'Go.', { json_schema: parameters })).object, EXACT)
    const tool_calls = [{ id: 'a', name: 'go', arguments: { n: EXACT.n } }]
    const result = { role: 'tool', tool_call_id: 'a', content: { n: EXACT.n } }
    await ask(model, [QUESTION, { role: 'assistant', tool_calls }, result])
    const [, call, given] = requests[1].messages
    const json = '{"n":1234567890123456789}'
    t.alike([call.tool_calls[0].function.arguments, given.content], [json, json])
  })

  test(`${kind}: a number that the app cannot be given is an error`, async (t) => {
    const never = () => t.fail('it ran')
    const cases = [
      [z.object({ n: z.number() }), '{"n":1234567890123456789}'],
      [{ type: 'object', properties: { n: { type: 'number' } } }, '{"n":1e400}']
    ]
    for (const [parameters, written] of cases) {
      const { event } = await actWith(never, { parameters, written })
      t.ok(event.error.code === 'SCHEMA_MISMATCH' && /\bn\b/.test(event.content), event.content)
    }
    const { model } = await load(['[-1e400]'])
    await fails(t, ask(model, 'Go.', { json_schema: {} }), 'SCHEMA_MISMATCH', /too large/)
  })

  test(`${kind}: the model gets all of a result's data`, async (t) => {
    const shared = { a: 1 }
    const circle = { name: 'root', twice: [shared, shared] }
    circle.children = [{ parent: circle }]
    const cases = [
      [[{ type: 'text', text: 'hi', from: 'Bob' }], '[{"type":"text","text":"hi","from":"Bob"}]'],
      [[{ type: 'text', text: 'hi' }], '[{"type":"text","text":"hi"}]'],
      [[{ type: 'media', content: 'a.png' }], '[{"type":"media","content":"a.png"}]'],
      [2n ** 64n, '18446744073709551616'],
      [new Map([['a', new Set([1, 2])]]), '{"a":[1,2]}'],
      [new Map([[{ x: 1 }, 2]]), '[[{"x":1},2]]'],
      [circle, '{"name":"root","twice":[{"a":1},{"a":1}],"children":[{"parent":"[Circular]"}]}'],
      [{ mean: NaN, at: new Date(0) }, '{"mean":"NaN","at":"1970-01-01T00:00:00.000Z"}'],
      [{ last: new RangeError('Too far') }, '{"last":{"name":"RangeError","message":"Too far"}}'],
      [new Int16Array([1, -2]), '[1,-2]']
    ]
    for (const [value, json] of cases) {
      const { event, seen } = await actWith(() => value)
      t.alike([seen, 'error' in event], [json, false])
    }
  })

  test(`${kind}: the model is told that a tool which throws has not succeeded`, async (t) => {
    for (const [thrown, error] of [
      [new Error('No "id"'), 'No "id"'],
      [{ status: 404 }, 'It failed: {"status":404}']
    ]) {
      const { event, seen } = await actWith(() => Promise.reject(thrown))
      t.alike(JSON.parse(seen), { success: false, error })
      t.is(event.error, thrown)
    }
  })

  test(`${kind}: a tool that has run has not failed, whatever it returns`, async (t) => {
    let doubling = ['leaf']
    for (let level = 0; level < 60; level++) doubling = [doubling, doubling]
    const closed = {
      get row() {
        throw new Error('The cursor is closed')
      }
    }
    for (const [value, reason] of [
      [closed, /has run.*cursor is closed/],
      [doubling, /has run.*at most/]
    ]) {
      const { event, seen } = await actWith(() => value)
      t.ok(reason.test(seen), seen)
      t.ok(event.value === value && !('error' in event))
    }
  })

  test(`${kind}: contentParts gives the model an image, and no result names a file`, async (t) => {
    const parts = [
      { type: 'text', text: 'The screen:' },
      { type: 'media', content: Buffer.from('pixels') }
    ]
    t.alike((await actWith(() => contentParts(parts))).seen, parts)
    const named = { type: 'media', content: 'a.png' }
    t.exception(() => contentParts([named]), /bytes/)

    const { model, requests } = await load(() => 'Fine.')
    const seenOf = async (content) => {
      await ask(model, [QUESTION, { role: 'tool', content }])
      return requests.at(-1).messages.at(-1).content
    }
    t.alike(await seenOf(parts), parts)
    for (const rows of [[named], [{ type: 'text', text: 'hi', from: 'Bob' }], [parts[0], 7]]) {
      t.is(await seenOf(rows), JSON.stringify(rows))
    }
    t.is(await seenOf(new Map([['a', new Set([1])]])), '{"a":[1]}')
  })
}
