// The benchmarks of budgets, and what they are made of.
const test = require('brittle')
const { execFile } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { promisify } = require('node:util')
const { areRightCalls } = require('../../bench/lib/calls')
const { flawOf } = require('../../bench/lib/spoilt')
const { scriptedModel } = require('../fixtures/models')
const { ROOT, THINKER, fileOf } = require('../helpers')

const SLOW = { timeout: 600_000 } // The first use builds a tool.

async function fileWith(t, content) {
  const file = path.join(await t.tmp(), 'data')
  fs.writeFileSync(file, content)
  return file
}

function bench(name, args, env) {
  const script = path.join(ROOT, 'bench', `${name}.js`)
  return promisify(execFile)(process.execPath, [script, ...args], {
    env: { ...process.env, ...env }
  })
}

test('a call is right if it is the only one, and each argument is an accepted one', (t) => {
  const accepted = { find: { city: ['New York'], size: [{ max: [3] }], tags: [['a'], ''] } }
  const call = (args, name = 'find') => ({
    name,
    arguments: { city: 'new york', size: { max: 3 }, ...args }
  })
  for (const calls of [[call()], [call({ tags: ['A'] })]]) t.ok(areRightCalls(calls, [accepted]))
  const wrong = [{ city: undefined }, { size: { max: 4 } }, { tags: [] }, { other: 1 }]
  for (const calls of [
    [],
    [call(), call()],
    [call({}, 'seek')],
    ...wrong.map((args) => [call(args)])
  ]) {
    t.absent(areRightCalls(calls, [accepted]), JSON.stringify(calls))
  }
  const both = [accepted, { seek: accepted.find }]
  t.ok(areRightCalls([call({}, 'seek'), call()], both))
  t.absent(areRightCalls([call(), call()], both))
})

test('an answer is spoilt by a role, a piece of a tag or thinking aloud', (t) => {
  const answers = [
    'assistant\nYes',
    'Yes </think >',
    'It is 4. Wait, no.',
    'Users wait 2 < 3 days.'
  ]
  t.alike(answers.map(flawOf), [
    'begins with a role',
    'holds a piece of a tag',
    'thinks aloud',
    undefined
  ])
})

test('bench:answers counts good replies and thoughts, for each budget', SLOW, async (t) => {
  const model = await fileOf(t, scriptedModel(THINKER))
  const requests = ['forty', 'fifty'].map((answer) => ({ kind: 'fact', turns: ['Hi'], answer }))
  const file = await fileWith(t, requests.map((each) => JSON.stringify(each)).join('\n'))
  const { stdout } = await bench('answers', [file, '--model', model, '--budgets', '0,8'], {
    THINKCAP_CACHE: await t.tmp()
  })
  t.ok(
    stdout.includes('| 0 | all | 1 of 2 | 2 | 0 |') &&
      stdout.includes('| 8 | all | 1 of 2 | 0 | 8 |'),
    stdout
  )
})

test('bench:traces replays through the native rule, beside a cap', SLOW, async (t) => {
  const traces = [
    { reasoning: 'Wait, is it 4? Let me check again. '.repeat(400), finished: false },
    { reasoning: 'Two and two make four.', finished: true, correct: true }
  ]
  const file = await fileWith(t, traces.map((trace) => JSON.stringify(trace)).join('\n'))
  const report = JSON.parse((await bench('traces', [file, '--json'])).stdout)
  t.alike([report.caught, report.cutCorrect, report.cutFinished], [1, 0, 0])
  t.ok(report.saved > 0.85 && report.saved < 0.95)
  t.alike([report.fixedCap.tokens, report.fixedCap.cutCorrect], [6, 0])
})
