const test = require('brittle')
const { neighbour, numberRange } = require('../../dist/lib/schema/number-range')
const { seeded } = require('../fixtures/models')

// The grammar has only what a regular expression has too.
function patternOf(low, high) {
  const source = numberRange(low, high).replace(/"(.)"| /g, (_, sign) => (sign ? `[${sign}]` : ''))
  return new RegExp(`^(${source})$`)
}

test('a range takes just the numbers between its bounds', (t) => {
  const random = seeded(1)
  const number = () =>
    Number(((random() - 0.4) * 10 ** Math.floor(6 * random())).toFixed(3 * random()))
  const failures = []
  for (let round = 0; round < 300; round++) {
    const [low, high] = [number(), number()].sort((a, b) => a - b)
    const pattern = patternOf(low, high)
    const edges = [low, high].flatMap((each) => [each, each + 0.001, each - 0.001])
    for (const value of [...edges, ...Array.from({ length: 30 }, number)]) {
      const text = value
        .toFixed(3)
        .replace(round % 2 ? /\.?0+$/ : /$/, '')
        .replace(/^-(0\.?0*)$/, '$1')
      const fits = Number(text) >= low && Number(text) <= high
      if (pattern.test(text) !== fits) failures.push({ low, high, text })
    }
  }
  t.alike(failures, [])
})

test('an exclusive bound keeps out what would round to it, and exponents work where they fit', (t) => {
  const open = patternOf(neighbour(0, 1), neighbour(1, -1))
  t.alike(
    ['0', '0.0', '1', '0.99999999999999999', '1e0', '0.5', '1e-05', '0.9999'].filter((each) =>
      open.test(each)
    ),
    ['0.5', '1e-05', '0.9999']
  )
  t.ok(patternOf(0, Number.POSITIVE_INFINITY).test('6.02e23'))
  t.is(numberRange(1e200, 1e201), null)
})
