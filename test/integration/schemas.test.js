const test = require('brittle')
const Ajv = require('ajv/dist/2020')
const { randomModel, seeded } = require('../fixtures/models')
const { randomSchema } = require('../fixtures/schemas')
const { TEMPLATES } = require('../fixtures/vocabulary')
const { Llm, THINKER, ask, fails, load, loadRandom, loadScript, recorder } = require('../helpers')

test('a model that writes noise gives valid JSON for 200 random schemas', {
  timeout: 240_000
}, async (t) => {
  // The bias makes strings and containers end soon.
  const config = {
    chat_template: TEMPLATES.opened,
    temp: 1,
    top_k: 0,
    top_p: 1,
    min_p: 0,
    predict: 3000,
    logit_bias: { '"': 3, '}': 3, ']': 1, '@': 3, b: 3 }
  }
  const model = await load(t, randomModel('llama', { anyToken: true }), config)
  const failures = []
  for (let seed = 0; seed < 200; seed++) {
    const schema = randomSchema(seeded(seed))
    const { text, warnings } = await ask(model, 'Hi', {
      json_schema: schema,
      seed,
      reasoning_budget: seed % 3
    })
    const validate = new Ajv({ strict: false }).compile(schema)
    let isValid = false
    try {
      isValid = validate(JSON.parse(text)) && warnings.length === 0
    } catch {}
    if (!isValid) failures.push({ seed, schema: JSON.stringify(schema), text, warnings })
  }
  t.alike(failures, [])
})

test('maxLength holds on both sides of 2000', async (t) => {
  const model = await loadScript(
    t,
    { '</think>': '"', '"': ['x', '<|im_end|>'], x: ['x', '"'] },
    { reasoning_budget: 0 }
  )
  for (const maxLength of [1999, 2000, 2001]) {
    const json_schema = {
      $ref: '#/definitions/s',
      definitions: { s: { type: 'string', maxLength } }
    }
    t.is(JSON.parse((await ask(model, 'Hi', { json_schema })).text).length, maxLength)
  }
})

test('a recursive union whose tag comes last is followed to any depth', async (t) => {
  const node = { $ref: '#' }
  const kindOf = (op) => ({
    type: 'object',
    properties: { left: node, right: node, op: { const: op } },
    required: ['left', 'right', 'op']
  })
  const json_schema = { anyOf: [{ type: 'integer' }, ...[...'+-*/'].map(kindOf)] }
  const sum = Array.from({ length: 30 }).reduce((left) => ({ left, right: 1, op: '+' }), 1)
  const model = await loadScript(t, { '"': '}' }, { reasoning_budget: 0 })
  const begun = { role: 'assistant', content: JSON.stringify(sum).slice(0, -1) }
  const prompt = [{ role: 'user', content: 'Hi' }, begun]
  t.alike((await ask(model, prompt, { json_schema }, { continueReply: true })).object, sum)
})

test('a grammar binds the answer alone, also as people save it', async (t) => {
  const model = await loadScript(t, THINKER, { reasoning_budget: 4 })
  const grammar = '# Either will do.\nroot ::= word "?"\n\nword ::= "Forty" | "Fifty"\n'
  for (const saved of [grammar, `\uFEFF${grammar.replaceAll('\n', '\r\n')}`]) {
    const { reasoning, text } = await ask(model, 'Hi', { grammar: saved })
    t.alike([reasoning, text], ['abab', 'Forty?'])
  }
  await fails(t, ask(model, 'Hi', { grammar: 'root ::= missing' }), 'INVALID_GRAMMAR', /missing/)
  await fails(
    t,
    ask(model, 'Hi', { grammar: 'root ::= "a"{5,2}' }),
    'INVALID_GRAMMAR',
    /minimum of 5/
  )
  await fails(
    t,
    ask(model, 'Hi', { json_schema: { pattern: '^a{5,2}$' } }),
    'INVALID_GRAMMAR',
    /pattern/
  )
})

test("a run's grammar replaces the config's schema, and an empty one lifts it", async (t) => {
  const model = await loadScript(t, THINKER, {
    reasoning_budget: 1,
    json_schema: '\uFEFF{"const": 7}\r\n'
  })
  t.is((await ask(model, 'Hi')).text, '7')
  t.is((await ask(model, 'Hi', { grammar: 'root ::= "x"' })).text, 'x')
  t.is((await ask(model, 'Hi', { json_schema: '' })).text, 'Forty-two.')
})

test('a keyword that cannot be enforced gets a warning that names it', async (t) => {
  const logger = recorder()
  const model = await loadScript(t, THINKER, { reasoning_budget: 1, predict: 5 }, { logger })
  const { warnings } = await ask(model, 'Hi', { json_schema: { type: 'integer', multipleOf: 3 } })
  t.alike(warnings, [
    "'multipleOf' at # in json_schema does not steer the model, and is checked only once it has written."
  ])
  t.alike(logger.lines.warn, warnings)
})

test('schemas that are as large as the limits allow become grammars', async (t) => {
  const model = await loadRandom(t, { predict: 4, reasoning_budget: 0 })
  const object = (count, each) => ({
    type: 'object',
    properties: Object.fromEntries(Array.from({ length: count }, (_, i) => [`p${i}`, each]))
  })
  for (const json_schema of [
    { ...object(Llm.limits.schemaProperties, { type: 'integer' }), additionalProperties: true },
    object(16, object(250, { type: 'string', maxLength: 255 }))
  ]) {
    t.ok((await ask(model, 'Hi', { json_schema })).text.startsWith('{'))
  }
})

test('a model that writes noise keeps a number within its bounds, and finite', async (t) => {
  const config = { temp: 100, top_k: 0, top_p: 1, min_p: 0, reasoning_budget: 0, predict: 200 }
  const model = await load(t, randomModel('llama', { anyToken: true }), config)
  const failures = []
  for (const bounds of [
    {},
    { minimum: 0, maximum: 1 },
    { exclusiveMinimum: 0, exclusiveMaximum: 1e-7 },
    { minimum: -273.15 },
    { exclusiveMaximum: -0.5 },
    { minimum: 0.1, maximum: 0.1 },
    { minimum: -90, exclusiveMaximum: 1234.5678 },
    { minimum: 1e30, maximum: Number.MAX_VALUE }
  ]) {
    const json_schema = { type: 'number', ...bounds }
    const validate = new Ajv().compile(json_schema)
    for (let seed = 0; seed < 25; seed++) {
      const { text, warnings } = await ask(model, 'Hi', { json_schema, seed })
      if (!validate(JSON.parse(text)) || warnings.length > 0) failures.push([bounds, text])
    }
  }
  t.alike(failures, [])
})
