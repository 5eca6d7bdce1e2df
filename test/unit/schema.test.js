const test = require('brittle')
const { enforceable } = require('../../dist/lib/schema/enforceable')
const { rewritePattern } = require('../../dist/lib/schema/pattern')
const { Llm, fails } = require('../helpers')

const configure = (json_schema) => () =>
  new Llm({ files: { model: 'unused' }, config: { json_schema } })
const ref = (name) => ({ $ref: `#/$defs/${name}` })

test('a schema that no output can fit is refused, with the place and the reason', async (t) => {
  for (const [schema, reason] of [
    [
      { properties: { a: { minLength: 5, maxLength: 2 } } },
      /#\/properties\/a, minLength 5 is above maxLength 2/
    ],
    [{ type: 'array', minItems: 5, maxItems: 2 }, /minItems 5 is above maxItems 2/],
    [{ type: 'integer', minimum: 1.2, maximum: 1.8 }, /no integer fits/],
    [{ type: 'number', exclusiveMinimum: 1, maximum: 1 }, /no number fits/],
    [{ allOf: [{ minLength: 5 }, { maxLength: 2 }] }, /minLength 5/],
    [{ type: 'string', enum: [1] }, /no value fits/],
    [{ type: 'text' }, /'text' is not a type/],
    [{ maxLength: '5' }, /maxLength should be a number/],
    [{ required: true }, /required should be a list/],
    [{ pattern: '(' }, /pattern is not valid/],
    [ref('missing'), /points at nothing/],
    [{ $ref: 'other.json' }, /should point into the schema/],
    ['{"type": "string",}', /not valid JSON/]
  ]) {
    await fails(t, configure(schema), 'INVALID_GRAMMAR', reason)
  }
})

test('a $ref loop without end is refused, and one with an end is not', async (t) => {
  const holder = { properties: { x: ref('a') } }
  for (const schema of [
    { $ref: '#' },
    { ...ref('a'), $defs: { a: ref('b'), b: ref('a') } },
    { ...holder, $defs: { a: { allOf: [ref('a')] } } },
    { ...holder, $defs: { a: { anyOf: [ref('a'), { type: 'null' }] } } },
    { ...holder, $defs: { a: { ...holder, required: ['x'] } } },
    { type: 'array', minItems: 1, items: { $ref: '#' } }
  ]) {
    await fails(t, configure(schema), 'INVALID_GRAMMAR', /without end/)
  }
  t.execution(configure({ type: 'array', items: { $ref: '#' } }))
  const list = { properties: { next: { anyOf: [ref('a'), { type: 'null' }] } }, required: ['next'] }
  t.execution(configure({ ...ref('a'), $defs: { a: list } }))
})

test('a schema past a limit is refused', async (t) => {
  const circular = {}
  circular.items = circular
  const nest = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, { type: 'null' })
  const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`p${i}`, {}]))
  const doubling = Object.fromEntries(
    Array.from({ length: 30 }, (_, i) => [i, i === 29 ? {} : { allOf: [ref(i + 1), ref(i + 1)] }])
  )
  const choices = (count) =>
    Array.from({ length: count }, (_, i) => ({ anyOf: [{ minLength: i }, { maxLength: 99 + i }] }))
  for (const [schema, limit] of [
    [circular, /jsonDepth/],
    [nest(100, (items) => ({ items })), /jsonDepth/],
    [nest(40, (each) => ({ a: each, b: each })), /sourceLength/],
    [{ description: 'x'.repeat(1e6) }, /sourceLength/],
    [{ properties: many(257) }, /schemaProperties/],
    [{ ...ref(0), $defs: doubling }, /schemaNodes/],
    [{ allOf: choices(40) }, /schemaNodes/],
    [{ const: 'x'.repeat(1e5), allOf: choices(5) }, /multiplied out.*sourceLength/],
    [{ pattern: '.'.repeat(900), allOf: choices(5) }, /multiplied out.*sourceLength/]
  ]) {
    await fails(t, configure(schema), 'LIMIT_EXCEEDED', limit)
  }
})

test('too many subschemas are refused before any is read, however they multiply', async (t) => {
  const list = (length, each) => Array.from({ length }, (_, i) => each(i))
  const object = (count, each) => ({ properties: { ...list(count, each) } })
  const wide = object(200, () => ({}))
  for (const [shape, make] of Object.entries({
    definitions: (count) => ({ ...object(count, ref), $defs: { ...list(count, () => wide) } }),
    branches: (count) => ({ ...wide, anyOf: list(count, (i) => ({ required: [i] })) }),
    'undeclared properties': (count) => object(count, () => ({ required: list(200, String) })),
    'additional properties': (count) => object(count, () => ({ additionalProperties: wide })),
    tuples: (count) => object(count, () => ({ prefixItems: [], minItems: 200 }))
  })) {
    t.execution(configure(make(48)), shape)
    await fails(t, configure({ ...make(51), type: 'no type' }), 'LIMIT_EXCEEDED', /schemaNodes/)
  }
  const shared = { ...object(256, () => ref('wide')), $defs: { wide } }
  t.execution(configure(shared), 'a definition counts once')
})

test('each keyword that cannot be enforced is named, and no other', (t) => {
  const named = (schema) =>
    enforceable(schema, 'it').warnings.map((each) => /'(.+?)'/.exec(each)[1])
  t.alike(named({ type: 'array', uniqueItems: true, contains: {} }), ['uniqueItems', 'contains'])
  t.alike(named({ type: 'number', minimum: 1e200 }), ['minimum'])
  t.alike(named({ type: 'string', format: 'ipv6' }), ['format'])
  t.alike(named({ pattern: '^(?=a).$' }), ['pattern'])
  t.alike(named({ pattern: '^a+$', maxLength: 3, format: 'email' }), [])
  t.alike(named({ oneOf: [{ type: 'integer' }, { type: 'number' }] }), ['oneOf'])
  t.alike(named({ type: 'string', maxlength: 3 }), ['maxlength'])
  t.alike(
    named({ $schema: 's', title: 't', description: 'd', default: 1, 'x-ui': 1, format: 'date' }),
    []
  )
  t.alike(named({ allOf: [{ description: 'a' }, { description: 'b' }] }), [])
})

test('a rewritten pattern matches the texts that the original matches', (t) => {
  const texts = ['', 'a', 'ab', '12', '1-2', 'a@b', 'A_', '.', '{1}', 'é', ' ', 'b-', '"', '\\']
  for (const pattern of [
    '^\\d+$',
    '^[\\w-]{2}$',
    '@',
    '^a|b$',
    '^(?:a|[^a-z])*?$',
    '^\\.$',
    '^[.-]|\\S\\D$',
    '^{',
    '^\\u00e9$',
    ''
  ]) {
    const rewritten = new RegExp(rewritePattern(pattern).replace(/\\U(\w{8})/g, '\\u{$1}'), 'u')
    t.alike(
      texts.filter((text) => rewritten.test(text)),
      texts.filter((text) => new RegExp(pattern).test(text)),
      pattern
    )
  }
})

test('patterns of other dialects are enforced or get a warning, and never refuse the schema', (t) => {
  t.is(rewritePattern('\\A(?P<year>\\d)\\Z'), rewritePattern('^(\\d)$'))
  t.ok(rewritePattern('^[\\u{1F600}-\\u{1F64F}]$').includes('[\\U0001f600-\\U0001f64f]'))
  t.ok(rewritePattern('^[*+]+\\++$'))
  for (const pattern of ['(?i)yes', '(?P<a>x)(?P=a)', '^a++$', '^[[:alpha:]]$', '(?>a)']) {
    t.ok(/pattern/.test(enforceable({ type: 'string', pattern }, 'it').warnings[0]), pattern)
  }
})

test('the schema true takes anything, and const must agree with enum', async (t) => {
  t.execution(configure(true))
  t.execution(configure({ const: 'a', enum: ['a', 'b'] }))
  await fails(t, configure({ const: 'a', enum: ['b'] }), 'INVALID_GRAMMAR', /no value fits/)
})
