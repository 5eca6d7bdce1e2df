// bench:traces and bench:reasoning, and what they are made of.
const test = require('brittle')
const { execFile } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { promisify } = require('node:util')
const { summarize } = require('../../bench/lib/budget-report')
const { intervalOf, isRight, isRightCall, isWorse } = require('../../bench/lib/grading')
const { flawOf } = require('../../bench/lib/spoilt')
const { readRecords } = require('../../bench/lib/records')
const { chain, scriptedModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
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

test('an answer is graded by its conclusion', (t) => {
  for (const [answer, expected, verdict] of [
    ['3 + 4 makes 7.', 'Add them.\n#### 7', true],
    ['It costs $1,200.00', '#### 1,200', true],
    ['\\boxed{-5}, after 3 steps', '-5', true],
    ['It is 1200', '1.2E+03', true],
    ['It is 1200', '1\u00a0200', true],
    ['So 10-5', '-5', false],
    ['7, or rather 8', '7', false],
    ['The capital is PARIS.', 'Paris', true],
    ['Comparison', 'Paris', false],
    ['首都は東京です。', '東京', true],
    ['', '0', false]
  ]) {
    t.is(isRight(answer, expected), verdict, answer)
  }
})

test('an option is the one that the answer declares, or else names last', (t) => {
  const question = 'Which?\n(A) a red hen\n(B) 4,200'
  for (const [answer, chosen] of [
    ['The answer is **(B)**, as (A) is a bird.', '(B)'],
    ['Not (B), but a red hen.', '(A)'],
    ['It makes 4,200 a day.', '(B)'],
    ['Option (A) fails, so \\boxed{B}', '(B)'],
    ['A cat is a pet.', undefined]
  ]) {
    t.is(
      ['(A)', '(B)'].find((each) => isRight(answer, each, question)),
      chosen,
      answer
    )
  }
})

test('a call is right if it is the only one, and each argument is an accepted one', (t) => {
  const accepted = { find: { city: ['New York'], size: [{ max: [3] }], tags: [['a'], ''] } }
  const call = (args, name = 'find') => ({
    name,
    arguments: { city: 'new york', size: { max: 3 }, ...args }
  })
  for (const calls of [[call()], [call({ tags: ['A'] })]]) t.ok(isRightCall(calls, accepted))
  const wrong = [{ city: undefined }, { size: { max: 4 } }, { tags: [] }, { other: 1 }]
  for (const calls of [
    [],
    [call(), call()],
    [call({}, 'seek')],
    ...wrong.map((args) => [call(args)])
  ]) {
    t.absent(isRightCall(calls, accepted), JSON.stringify(calls))
  }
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

test("intervals are Wilson's, and a budget is worse only beyond chance", (t) => {
  const rounded = (interval) => interval.map((end) => end.toFixed(3))
  t.alike(rounded(intervalOf(50, 100)), ['0.404', '0.596'])
  t.alike(rounded(intervalOf(0, 10)), ['0.000', '0.278'])
  const losing = (count) => isWorse(Array(count).fill(false), Array(count).fill(true))
  t.alike([losing(0), losing(4), losing(5)], [false, false, true])

  const trials = (rights, tokens) =>
    Array.from({ length: 20 }, (_, index) => ({ right: index < rights, tokens }))
  const budgets = { 0: trials(5, 10), 64: trials(14, 80), '-1': trials(15, 900) }
  const { best, recommended } = summarize(new Map(Object.entries(budgets)))
  t.alike([best, recommended], ['-1', '64'])
})

test('records read the same however they were saved', async (t) => {
  const fields = { question: 'Café, "two"?', answer: '2' }
  for (const content of [
    `\uFEFF${JSON.stringify(fields)}\r\n\r\n`,
    JSON.stringify([fields], null, 2),
    '\uFEFFQuestion,Answer\r\n\r\n"Café, ""two""?",2\r\n,\r\n',
    'sep=;\nQUESTION ; answer\n"Café, ""two""?";2',
    Buffer.from('\uFEFFquestion\tanswer\rCafé, "two"?\t2\r', 'utf16le')
  ]) {
    const records = readRecords(await fileWith(t, content))
    t.alike(
      records.map((record) => record.fields),
      [fields]
    )
  }
  for (const [content, message] of [
    ['{"a": 1}\n\n{"a": \n', /line 3/],
    [Buffer.from('q\ncaf\xe9', 'latin1'), /Save it as UTF-8/],
    ['\n', /no records/]
  ]) {
    const file = await fileWith(t, content)
    t.exception(() => readRecords(file), message)
  }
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

test('bench:reasoning grades each budget, draws a chart, and resumes', SLOW, async (t) => {
  const model = await fileOf(t, scriptedModel({ ...THINKER, ...chain('</think>', '42', EOS) }))
  const file = await fileWith(t, 'question,answer\nSix sevens?,42\nSix sixes?,36\n')
  const env = { THINKCAP_CACHE: await t.tmp() }
  const args = ['--model', model, file, '--json', '--predict', '700', '--budgets', 'off,8,auto,-1']
  const run = async (...more) =>
    JSON.parse((await bench('reasoning', [...args, ...more], env)).stdout)

  const { chart } = await run('--limit', '1')
  const journal = chart.replace(/svg$/, 'jsonl')
  fs.appendFileSync(journal, '["cut short by a ki')
  const report = await run()
  t.alike(
    report.budgets.map(({ budget, accuracy, cutOff }) => [budget, accuracy, cutOff]),
    [
      ['0', 0.5, 0],
      ['8', 0.5, 0],
      ['auto', 0.5, 0],
      ['-1', 0, 2]
    ]
  )
  t.is(report.recommended, '0')
  t.is(fs.readFileSync(journal, 'utf8').match(/"stats"/g).length, 8, 'no reply was made twice')
  t.ok(fs.readFileSync(chart, 'utf8').includes('no limit'))
})
