// `thinkcap tune`, and what it is made of.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { isRight } = require('../../dist/lib/tune/grading')
const { readQuestions } = require('../../dist/lib/tune/questions')
const { readRecords } = require('../../dist/lib/tune/records')
const { summarize } = require('../../dist/lib/tune/report')
const { intervalOf, isWorse } = require('../../dist/lib/tune/statistics')
const { bin } = require('../../package.json')
const { randomAdapter } = require('../fixtures/attachments')
const { chain, randomModel, scriptedModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { ROOT, THINKER, fileOf } = require('../helpers')
const { exec } = require('../helpers/processes')

async function fileWith(t, content) {
  const file = path.join(await t.tmp(), 'data')
  fs.writeFileSync(file, content)
  return file
}

// The model always answers 42, and thinks without end if it may.
async function setUp(t, weights = scriptedModel({ ...THINKER, ...chain('</think>', '42', EOS) })) {
  const model = await fileOf(t, weights)
  const env = { THINKCAP_CACHE: await t.tmp() }
  const command = [process.execPath, path.join(ROOT, bin.thinkcap), 'tune', '-m', model]
  return (...args) => exec([...command, '--config', '{"threads": 1}', ...args], { env })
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
    ['There are 72 hours in 3 days.', '72', true],
    ['Not 72, but 3.', '3', true],
    ['The capital is PARIS.', 'Paris', true],
    ['Comparison', 'Paris', false],
    ['首都は東京です。', '東京', true],
    ['So x = 1/2', '-1/2', false],
    ['So x = -1/2', '1/2', false],
    ['So x = 1/2', '2', false],
    ['\\boxed{-\\frac{1}{2}}', '-1/2', true],
    ['It is -0.5', '-1/2', true],
    ['On 01/02/2020.', '01/02/2020', true],
    ['It is -5 °C', '5 °C', false],
    ['It is 5 °C', '-5 °C', false],
    ['It is 0.125', '0,125', true],
    ['Es sind 0,125', '0,125', true],
    ['It is 125', '0,125', false],
    ['It is 3.5', '3,5', true],
    ['Es sind 3,5 Liter', '3,5', true],
    ['', '0', false]
  ]) {
    t.is(isRight(answer, { question: 'And in 3 days?', answer: expected }), verdict, answer)
  }
})

test('an option is the one that the answer declares, or else names last', (t) => {
  const question = 'Which?\n(A) a red hen\n(B) 4,200'
  for (const [answer, chosen] of [
    ['The answer is **(B)**, as (A) is a bird.', '(B)'],
    ['Not (B), but a red hen.', '(A)'],
    ['It makes 4,200 a day.', '(B)'],
    ['Option (A) fails, so \\boxed{B}', '(B)'],
    ['**B**', '(B)'],
    ['I choose B) here', '(B)'],
    ['A cat is a pet.', undefined]
  ]) {
    t.is(
      ['(A)', '(B)'].find((each) => isRight(answer, { question, answer: each })),
      chosen,
      answer
    )
  }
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

test('multiple choice reads the same however it is laid out', async (t) => {
  const expected = { question: 'Which?\n(A) red\n(B) 7', answer: '(B)' }
  for (const content of [
    '{"question": "Which?", "choices": ["red", 7], "answer": 1}',
    '{"question": "Which?", "options": ["A)red", "(B) 7"], "correct": "b"}',
    '{"question": "Which?", "choices": {"A": "red", "B": "7"}, "answer": "B) 7"}',
    'Question,A,B,C,Answer\nWhich?,red,7,,7',
    'question,choices,answer\nWhich?,"[""red"", ""7""]",B',
    'question,answer\r\n"Which?\r\n(A) red\r\n(B) 7",(b)'
  ]) {
    const [{ question, answer }] = readQuestions(await fileWith(t, content))
    t.alike({ question, answer }, expected, content)
  }
  const [vitamin] = readQuestions(await fileWith(t, 'question,answer\nWhich vitamin?,C'))
  t.is(vitamin.answer, 'C')
  for (const [content, message] of [
    ['question,a,b,answer\nWhich?,red,7,C', /line 2: the answer 'C' is none of the choices/],
    ['{"question": "Which?", "choices": ["red"], "answer": "A"}', /2 to 26 choices/],
    ['question,answer,match\nWhich?,7,all', /'anywhere'/]
  ]) {
    const file = await fileWith(t, content)
    t.exception(() => readQuestions(file), message)
  }
})

test('a number that could name two choices is read as the rest of the file has it', async (t) => {
  const formats = [
    (answers) =>
      answers.map((answer) => JSON.stringify({ question: 'N?', choices: [1, 2, 3, 4], answer })),
    (answers) => ['question,a,b,c,d,answer', ...answers.map((answer) => `N?,1,2,3,4,${answer}`)]
  ]
  for (const linesOf of formats) {
    const read = async (...answers) => readQuestions(await fileWith(t, linesOf(answers).join('\n')))
    t.is((await read(1, 0))[0].answer, '(B)', 'an index, as 0 is no choice')
    t.is((await read(1, 4))[0].answer, '(A)', 'a text, as 4 is no index')
    await t.exception(read(1), /could be \(A\).*or \(B\).*Give its letter/)
    await t.exception(read(1, 0, 4), /Give its letter/)
  }
})

test('a table may have a title, and its numbers a decimal comma', async (t) => {
  const read = async (content) => readQuestions(await fileWith(t, content))
  for (const title of ['Quiz\n', 'Quiz, week 3;;\n\n', '"Quiz\nof the week"\nBy class 4\n']) {
    const [{ question, answer }] = await read(`${title}Question;Answer\nAn eighth?;0,125`)
    t.alike([question, answer], ['An eighth?', '0,125'], title)
  }
  await t.exception(read('Quiz\nquestion;answer\nHow far?;1,200'), /line 3.*1200 or 1\.200/)
  t.is((await read('question,answer\nHow far?,"1,200"'))[0].answer, '1,200')
})

test('tune asks again when an adapter has changed', async (t) => {
  const tune = await setUp(t, randomModel('llama'))
  const adapter = await fileOf(t, randomAdapter({ seed: 1 }))
  const file = await fileWith(t, 'question,answer\nSix sevens?,42\n')
  const args = [file, '--budgets', '0', '--predict', '2', '--json', '--set', `lora=${adapter}`]
  args.push('--set', 'reasoning_tags=<think>,</think>')
  const chartOf = async () => JSON.parse((await tune(...args)).stdout).chart
  const first = await chartOf()
  t.is(await chartOf(), first)
  fs.utimesSync(adapter, 1, 1)
  t.not(await chartOf(), first, 'the replies are kept apart')
})

test('tune grades each budget and kind, draws a chart, and resumes', async (t) => {
  const tune = await setUp(t)
  const file = await fileWith(t, 'question,answer,kind\nSix sevens?,42,a\nSix sixes?,36,b\n')
  const args = [file, '--predict', '700', '--parallel', '2', '--budgets', '-1,off,8,auto,low,0s']
  const run = async (...more) => JSON.parse((await tune(...args, '--json', ...more)).stdout)

  const { chart } = await run('--limit', '1')
  const journal = chart.replace(/svg$/, 'jsonl')
  fs.appendFileSync(journal, '["cut short by a ki')
  const report = await run()
  t.alike(
    report.budgets.map(({ budget, accuracy, cutOff }) => [budget, accuracy, cutOff]),
    [['-1', 0, 2], ...['0', '8', 'auto', 'low', '0s'].map((budget) => [budget, 0.5, 0])]
  )
  t.alike(
    report.kinds.map(({ kind, budgets }) => [kind, budgets[1].accuracy]),
    [
      ['a', 1],
      ['b', 0]
    ]
  )
  t.is(report.recommended, '0')
  t.is(fs.readFileSync(journal, 'utf8').match(/"stats"/g).length, 12, 'no reply was made twice')
  t.ok(fs.readFileSync(chart, 'utf8').includes('no limit'))
  t.ok(/\| off \| 50.0% .*can tell, is: off/s.test((await tune(...args)).stdout))
})

test('tune names what is wrong with its arguments', async (t) => {
  const tune = await setUp(t)
  const file = await fileWith(t, 'question,answer\nSix sevens?,42\n')
  for (const [args, message] of [
    [[], /Expected a file of questions/],
    [['missing.csv'], /missing\.csv/],
    [[file, '--budgets', '8,lots'], /--budgets but received 'lots'/],
    [[file, '--limit', '0'], /--limit/],
    [[file, '--config', '[]'], /--config/]
  ]) {
    const { code, stderr } = await tune(...args)
    t.ok(code === 2 && message.test(stderr), stderr)
  }
})
