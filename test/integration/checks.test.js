// A finished value fits its schema, or the caller is told that it does not.
const test = require('brittle')
const path = require('path')
const { z } = require('zod')
const { chain, scriptedModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { ask, collect, fails, load, loadScript, vendoredTemplate } = require('../helpers')

// A model that writes these pieces, if the grammar lets it.
const loadWriter = (t, ...pieces) =>
  loadScript(t, chain('</think>', ...pieces, EOS), { reasoning_budget: 0 })

const loadCaller = (t, template, call) =>
  loadScript(
    t,
    { '\n': '<tool_call>', ...chain('<tool_call>', call, '</tool_call>', EOS) },
    { chat_template: vendoredTemplate(template), reasoning_budget: 0 }
  )

const loadJsonCaller = (t, args) =>
  loadCaller(t, 'Qwen-Qwen3-0.6B', `\n{"name": "act", "arguments": ${args}}\n`)

const withTool = (parameters) => [
  { type: 'function', name: 'act', parameters },
  { role: 'user', content: 'Go' }
]

const objectWith = (value) => ({ type: 'object', properties: { value }, required: ['value'] })
const errorOf = (promise) =>
  promise.then(
    () => null,
    (error) => error
  )

test('an answer that breaks a keyword which no grammar enforces is SCHEMA_MISMATCH', async (t) => {
  for (const [keyword, schema, wrong, right] of [
    ['uniqueItems', { type: 'array', uniqueItems: true }, [1, 1], [1, 2]],
    ['multipleOf', { type: 'number', multipleOf: 0.01 }, 0.075, 0.07],
    ['oneOf', { oneOf: [{ type: 'integer' }, { type: 'number' }] }, 1, 1.5],
    ['pattern', { type: 'string', pattern: '^(?=.*\\d)[\\w-.\\_]+\\Z' }, 'a-b', 'a-1'],
    ['format', { type: 'string', format: 'ipv6' }, 'ada', '::1'],
    ['not', { type: 'string', nullable: true, not: { const: 'a' } }, 'a', null]
  ]) {
    const answer = async (value) =>
      ask(await loadWriter(t, JSON.stringify({ value })), 'Hi', { json_schema: objectWith(schema) })
    const error = await errorOf(answer(wrong))
    t.alike(
      [error?.code, error?.keyword, error?.path, error?.text],
      ['SCHEMA_MISMATCH', keyword, '/value', JSON.stringify({ value: wrong })]
    )
    t.alike((await answer(right)).object, { value: right })
  }
})

test('annotations, ids and formats that nobody knows refuse nothing', async (t) => {
  const model = await loadWriter(t, '{"value":"x"}')
  const value = { $id: 'same', type: 'string', format: 'hasOwnProperty', example: { id: 'same' } }
  const json_schema = { $id: 'same', ...objectWith({ $ref: '#/$defs/v' }), $defs: { v: value } }
  const { object, warnings } = await ask(model, 'Hi', { json_schema })
  t.alike([object, warnings], [{ value: 'x' }, []])
})

test('an answer that is cut off has no object, and is checked whole once continued', async (t) => {
  const model = await loadWriter(t, '[1,', '1]')
  const cacheKey = path.join(await t.tmp(), 'chat')
  const list = { type: 'array' }
  const cut = await ask(model, 'Hi', { json_schema: list, predict: 1 }, { cacheKey })
  t.alike([cut.text, 'object' in cut], ['[1,', false])

  const continuing = await loadScript(t, chain(',', '1]', EOS))
  const history = [{ role: 'user', content: 'Hi' }, cut.message]
  const goOn = (json_schema) => ask(continuing, history, { json_schema }, { continueReply: true })
  t.alike((await goOn(list)).object, [1, 1])
  await fails(t, goOn({ ...list, uniqueItems: true }), 'SCHEMA_MISMATCH', /uniqueItems/)

  await ask(continuing, history, {}, { cacheKey, prefill: true })
  const options = { cacheKey, continueReply: true }
  t.alike((await ask(continuing, [], { json_schema: list }, options)).object, [1, 1])
})

test('only real dates can be written', async (t) => {
  const isWritten = async (format, date) => {
    const model = await loadWriter(t, `"${date}"`)
    return (await ask(model, 'Hi', { json_schema: { format }, predict: 40 })).object === date
  }
  for (const date of ['2024-02-29', '2000-02-29', '2025-12-31', '2025-04-30']) {
    t.ok(await isWritten('date', date), date)
  }
  for (const date of ['2025-02-30', '2025-02-29', '1900-02-29', '2025-04-31']) {
    t.absent(await isWritten('date', date), date)
  }
  t.ok(await isWritten('date-time', '2025-04-30T23:59:01.5+02:00'))
  t.absent(await isWritten('date-time', '2025-04-31T10:00:00Z'))
})

test("a zod schema shapes the answer, and gives its object after the schema's own code", async (t) => {
  const model = await loadWriter(t, '{"city":"Oslo"}')
  const answer = (city) => ask(model, 'Hi', { json_schema: z.object({ city }), predict: 60 })
  t.alike((await answer(z.string().transform((name) => name.length))).object, { city: 4 })
  t.not((await answer(z.enum(['Bergen']))).text, '{"city":"Oslo"}')
  const error = await errorOf(answer(z.string().refine(async () => false, 'No such city')))
  t.alike([error.code, error.path], ['SCHEMA_MISMATCH', '/city'])
  t.ok(error.message.endsWith('No such city'))
  await fails(t, answer(z.date()), 'INVALID_GRAMMAR', /no JSON Schema.*z.coerce.date/)
})

test("a tool's zod schema is JSON Schema in the prompt, and transforms the arguments", async (t) => {
  const model = await loadJsonCaller(t, '{"city": "Oslo"}')
  const prompt = withTool(z.object({ city: z.string().transform((name) => name.length) }))
  t.ok((await model.renderPrompt(prompt)).includes('"properties": {"city": {"type": "string"}}'))
  const { toolCalls, message } = await ask(model, prompt)
  t.alike(toolCalls[0].arguments, { city: 4 })
  t.is(message.tool_calls[0].function.arguments, '{"city":"Oslo"}')
})

test('a call that does not fit has an error, also in a later turn without its tool', async (t) => {
  const model = await loadJsonCaller(t, '{"value": [1, 1]}')
  const cacheKey = path.join(await t.tmp(), 'chat')
  for (const prompt of [withTool(objectWith({ type: 'array', uniqueItems: true })), 'Again']) {
    const response = await model.run(prompt, { cacheKey })
    const [{ error }] = (await response.result()).toolCalls
    t.alike([error.code, error.keyword, error.path], ['SCHEMA_MISMATCH', 'uniqueItems', '/value'])
    t.is((await collect(response.events())).at(-1).error, error)
  }
})

test('in a format with tags, a value is held to its enum', async (t) => {
  const call = (value) =>
    `\n<function=act>\n<parameter=value>\n${value}\n</parameter>\n</function>\n`
  const callOf = async (value) => {
    const model = await loadCaller(t, 'Qwen3.5-4B', call(value))
    const prompt = withTool(objectWith({ enum: ['read', 'list'] }))
    return (await ask(model, prompt, { tool_choice: 'required' })).toolCalls[0]
  }
  const steered = await callOf('delete_all')
  t.ok(['read', 'list'].includes(steered.arguments.value) && !steered.error)
  const { arguments: args, error } = await callOf('read')
  t.alike([args, error], [{ value: 'read' }, undefined])
})

test('a call that predict cuts is finished by continueReply, and kept once', async (t) => {
  const pieces = ['\n<function=act>\n<parameter=value>\nre', 'ad\n</parameter>\n</function>\n']
  const script = { ...chain('<tool_call>', ...pieces, '</tool_call>'), e: pieces[1] }
  const config = { chat_template: vendoredTemplate('Qwen3.5-4B'), reasoning_budget: 0 }
  const model = await load(t, scriptedModel(script, { otherwise: '<tool_call>' }), config)
  const options = { cacheKey: path.join(await t.tmp(), 'chat') }
  const cut = await ask(model, withTool(objectWith({ type: 'string' })), { predict: 2 }, options)
  t.alike([cut.text, cut.toolCalls], [`<tool_call>${pieces[0]}`, []])
  const { text, toolCalls, message } = await ask(model, [], {}, { ...options, continueReply: true })
  t.alike([text, toolCalls.map((call) => call.arguments)], ['', [{ value: 'read' }]])
  t.alike((await model.messages(options.cacheKey))[1], message)
})

test("a continued answer may have the thought's end tag in a string", async (t) => {
  const model = await loadScript(t, { '>': '"', '"': '<|im_end|>' })
  for (const content of ['"</think>', '<think>Hm.</think>"</think>']) {
    const history = [
      { role: 'user', content: 'Hi' },
      { role: 'assistant', content }
    ]
    const params = { json_schema: { type: 'string' } }
    t.is((await ask(model, history, params, { continueReply: true })).object, '</think>')
  }
})

test('an argument without declared properties takes any, and a tool without them none', async (t) => {
  const args = { value: { replicas: 3 } }
  const model = await loadJsonCaller(t, JSON.stringify(args))
  const argumentsFor = async (parameters) =>
    (await ask(model, withTool(parameters), { predict: 200 })).toolCalls[0]?.arguments
  for (const properties of [{}, []]) {
    t.alike(await argumentsFor(objectWith({ type: 'object', properties })), args)
    t.unlike(await argumentsFor({ type: 'object', properties }), args)
  }
})

test("a long number in a history's call keeps its digits", async (t) => {
  const model = await loadJsonCaller(t, '{}')
  const call = { id: 'c1', name: 'act', arguments: '{"id": 1234509876543210987}' }
  const history = [...withTool({}), { role: 'assistant', tool_calls: [call] }]
  history.push({ role: 'tool', tool_call_id: 'c1', content: 'Done' })
  t.ok((await model.renderPrompt(history)).includes('1234509876543210987'))
})
