// The check of a finished value takes a bounded time, on Node and on Bare.
const test = require('brittle')
const { patternTest } = require('../../dist/lib/schema/matcher')
const { validate } = require('../../dist/lib/schema/validator')
const { seeded } = require('../fixtures/models')

function faultOf(schema, value) {
  try {
    validate(schema, value, JSON.stringify(value))
  } catch ({ keyword, message }) {
    return keyword || message
  }
}

test('a pattern that takes a RegExp for ever is decided, either way', (t) => {
  const sentence = 'The quick brown fox jumps over the lazy dog again and again '.repeat(200)
  const pattern = '^(?!\\s)(\\w+\\s?)*$'
  t.is(faultOf({ pattern }, `${sentence}now!`), 'pattern')
  t.is(faultOf({ pattern }, sentence), undefined)
  t.is(faultOf({ pattern: `${pattern}|!$` }, `${sentence}now!`), undefined)
  t.is(faultOf({ format: 'url' }, `http://${'a'.repeat(60)} !`), 'format')

  const keyed = { patternProperties: { [pattern]: { type: 'number' }, '^a.b$': { minimum: 2 } } }
  t.is(faultOf(keyed, { [`${sentence}!`]: 'text', 'a.b': 2, 'a b': 2 }), undefined)
  t.is(faultOf(keyed, { [sentence]: 'text' }), 'type')
  t.is(faultOf(keyed, { 'a.b': 1 }), 'minimum')
})

test('a recursive union whose tag comes last is checked at any depth', (t) => {
  const node = { $ref: '#' }
  const kindOf = (op) => ({
    type: 'object',
    properties: { left: node, right: node, op: { const: op } },
    required: ['left', 'right', 'op']
  })
  const schema = { anyOf: [{ type: 'number' }, ...[...'+-*/'].map(kindOf)] }
  const nested = (leaf) =>
    Array.from({ length: 40 }).reduce((left) => ({ left, right: 1, op: '/' }), leaf)
  t.is(faultOf(schema, nested(1)), undefined)
  t.is(faultOf(schema, nested('one')), 'anyOf')
})

test('a check that would still take years is given up', (t) => {
  const groups = { pattern: '^(a*)(a*)(a*)(a*)(a*)\\1\\2\\3\\4\\5$' }
  t.ok(/cannot be checked/.test(faultOf(groups, `${'a'.repeat(200)}!`)))
  const list = { items: { $ref: '#' } }
  const deep = Array.from({ length: 40 }).reduce((inner) => [inner], [])
  t.ok(/cannot be checked/.test(faultOf({ allOf: [list, list] }, deep)))
})

test('a pattern matches what a RegExp matches', (t) => {
  const random = seeded(3)
  const pick = (choices) => choices[Math.floor(random() * choices.length)]
  const ATOMS = ['a', 'b', '.', '[^a]', '\\w', '\\s', '\\p{Emoji}', '\\u{1F600}', '(?:\\1)']
  const COUNTS = ['', '', '', '?', '*', '+', '+?', '{2}', '{0,2}', '{1,}']
  const part = (depth) => {
    if (random() < 0.15) return pick(['^', '$', '\\b', '\\B'])
    if (depth === 0 || random() < 0.3) return pick(ATOMS) + pick(COUNTS)
    const inner = part(depth - 1) + pick(['', '', '|']) + part(depth - 1)
    const opening = pick(['(', '(?:', '(?:', '(?=', '(?!', '(?<=', '(?<!'])
    return `${opening}${inner})${opening.length === 1 || opening === '(?:' ? pick(COUNTS) : ''}`
  }
  const differing = []
  let matches = 0
  for (let round = 0; round < 1500; round++) {
    const source = `${pick(['', '^'])}([ab]+)${pick(['', '?', '*'])}${part(2)}${part(2)}`
    const [own, native] = [patternTest(source, () => {}), new RegExp(source, 'u')]
    for (let each = 0; each < 6; each++) {
      const text = Array.from({ length: each + 1 }, () => pick([...'aab é'])).join('')
      if (own(text) !== native.test(text)) differing.push([source, text])
      if (own(text)) matches++
    }
  }
  t.alike(differing, [])
  t.ok(matches > 1000 && matches < 8000)
  t.ok(patternTest('^(?<=^).\\u{1F600}$', () => {})('😀😀'), 'a character is a code point')
})
