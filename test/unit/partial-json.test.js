const test = require('brittle')
const { PartialJson } = require('../../dist/lib/response/partial-json')
const { seeded } = require('../fixtures/models')

function snapshotsOf(pieces) {
  const json = new PartialJson()
  const values = pieces.map((piece) => {
    json.add(piece)
    return json.snapshot()
  })
  json.end()
  return [...values, json.snapshot(true)].filter((value) => value !== undefined)
}

test('a string shows as it grows, and a key or a number once it is whole', (t) => {
  const pieces = [
    '{"na',
    'me": "A',
    'da\\',
    'n\\u00',
    'e9", "born',
    '": 18',
    '15, "tags": [tr',
    'ue, [',
    ']]',
    '}'
  ]
  t.alike(snapshotsOf(pieces), [
    {},
    { name: 'A' },
    { name: 'Ada' },
    { name: 'Ada\n' },
    { name: 'Ada\né' },
    { name: 'Ada\né', born: 1815, tags: [] },
    { name: 'Ada\né', born: 1815, tags: [true, []] }
  ])
})

test('a value that stands alone, a long integer and a key named __proto__ are read', (t) => {
  t.alike(snapshotsOf(['1', '2']), [12])
  t.alike(snapshotsOf(['nu', 'll']), [null])
  t.alike(snapshotsOf([' "a', 'b"']), ['a', 'ab'])
  t.alike(snapshotsOf(['[1234567890123456789]']), [[1234567890123456789n]])
  t.alike(Object.keys(snapshotsOf(['{"__proto__": {"a": "b']).at(-1)), ['__proto__'])
})

test('whatever its pieces, JSON ends as JSON.parse reads it, and no snapshot changes', (t) => {
  const random = seeded(46)
  const pick = (list) => list[Math.floor(random() * list.length)]
  const several = (make) => Array.from({ length: Math.floor(4 * random()) }, make)
  const text = () =>
    several(() => pick(['a', ' ', '"', '\\', '\n', '\0', '😀', '}', ',', ':'])).join('')
  const value = (depth) =>
    pick([
      text,
      () => pick([0, -1.5e-9, 42, true, false, null]),
      ...(depth > 0 ? [() => several(() => value(depth - 1))] : []),
      ...(depth > 0 ? [() => Object.fromEntries(several(() => [text(), value(depth - 1)]))] : [])
    ])()
  const wrong = []
  for (let round = 0; round < 1000; round++) {
    const whole = JSON.stringify(value(4), null, pick([0, 1]))
    const json = new PartialJson()
    const seen = []
    const look = (snapshot) =>
      snapshot !== undefined && seen.push([snapshot, JSON.stringify(snapshot)])
    for (const piece of whole.match(new RegExp(`[^]{1,${pick([1, 3, 7])}}`, 'gu'))) {
      json.add(piece)
      look(json.snapshot())
    }
    json.end()
    look(json.snapshot(true))
    const isKept = seen.every(([snapshot, then]) => JSON.stringify(snapshot) === then)
    if (!isKept || seen.at(-1)[1] !== JSON.stringify(JSON.parse(whole))) wrong.push(whole)
  }
  t.alike(wrong, [])
})

test('the snapshots of a long list hold a number of entries that is linear in its length', (t) => {
  const entriesFor = (count) => {
    const snapshots = snapshotsOf(['[', ...Array(count).fill('"item", '), '""]'])
    t.is(snapshots.at(-1).length, count + 1)
    return [snapshots.length, snapshots.reduce((sum, list) => sum + list.length, 0)]
  }
  t.is(entriesFor(200)[0], 202, 'a usual list has a snapshot for each piece')
  t.ok(entriesFor(20_000)[1] < 11 * entriesFor(2000)[1])
})
