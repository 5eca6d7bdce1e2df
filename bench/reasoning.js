// npm run bench:reasoning: tries budgets on a model and questions. docs/choosing-a-budget.md explains.
const fs = require('node:fs')
const { countOf, readArguments } = require('../scripts/lib/arguments')
const { build } = require('../scripts/lib/build')
const { SetupError, main, step, userPath } = require('../scripts/lib/shell')
const { drawReport, nameOf, printReport, summarize } = require('./lib/budget-report')
const { isRight } = require('./lib/grading')
const { openJournal } = require('./lib/journal')

const USAGE = `Usage: npm run bench:reasoning -- --model FILE.gguf QUESTIONS [--budgets 0,256,auto,-1]
  [--limit QUESTIONS] [--predict TOKENS] [--template FILE] [--config JSON] [--chart FILE.svg] [--fresh] [--json]`

/** @typedef {{ question: string, answer: string }} Question */
/** @typedef {{ text: string, stats: import('..').Stats, seconds: number }} Reply */

function readSettings() {
  const { values, positionals } = readArguments(USAGE, {
    model: { type: 'string' },
    budgets: { type: 'string', default: '0,128,256,512,1024,auto,-1' },
    limit: { type: 'string' },
    predict: { type: 'string', default: '4096' },
    template: { type: 'string' },
    config: { type: 'string', default: '{}' },
    chart: { type: 'string' },
    fresh: { type: 'boolean', default: false },
    json: { type: 'boolean' }
  })
  const { model, limit, budgets, predict, config } = values
  const [file] = positionals
  if (!model || file === undefined || positionals.length > 1) throw new SetupError(USAGE)
  const names = budgets
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)
  if (names.length === 0) throw new SetupError('Expected at least one budget in --budgets.')
  try {
    return {
      ...values,
      model,
      file,
      budgets: [...new Set(names.map((name) => (name === 'off' ? '0' : name)))],
      limit: limit === undefined ? undefined : countOf(limit, '--limit'),
      predict: countOf(predict, '--predict'),
      config: JSON.parse(config)
    }
  } catch (error) {
    throw error instanceof SyntaxError ? new SetupError(`--config: ${error.message}`) : error
  }
}

/**
 * @param {string} file
 * @returns {Question[]}
 */
function readQuestions(file) {
  const { readRecords, textField } = require('./lib/records')
  return readRecords(file).map((entry) => {
    const question = textField(entry, 'question', 'problem', 'prompt', 'input').trim()
    const answer = textField(entry, 'answer', 'gold', 'expected', 'target').trim()
    if (question && answer) return { question, answer }
    throw new SetupError(`${entry.place}: the ${question ? 'answer' : 'question'} is empty.`)
  })
}

/**
 * Every budget of a question in turn, so that all meet the same drift in the machine's speed.
 * @param {Question[]} questions
 * @param {string[]} budgets
 * @param {(question: string, budget: string) => Promise<Reply>} ask
 */
async function runTrials(questions, budgets, ask) {
  /** @type {Map<string, import('./lib/budget-report').Trial[]>} */
  const trials = new Map(budgets.map((budget) => [budget, []]))
  let spent = 0
  for (const [index, { question, answer }] of questions.entries()) {
    const marks = []
    for (const [budget, all] of trials) {
      const { text, stats, seconds } = await ask(question, budget)
      const right = isRight(text, answer, question)
      const { generatedTokens: tokens, reasoningTokens, stopReason } = stats
      const isCutOff = stopReason === 'predictionLimit' || stopReason === 'contextOverflow'
      all.push({ right, tokens, reasoningTokens, seconds, isCutOff })
      marks.push(`${nameOf(budget)} ${right ? 'right' : 'wrong'}`)
      spent += seconds
    }
    const minutes = Math.ceil(((questions.length - index - 1) * spent) / (index + 1) / 60)
    step(`${index + 1} of ${questions.length}, ${minutes} min left: ${marks.join(', ')}`)
  }
  return trials
}

main(async () => {
  const settings = readSettings()
  build()
  const Llm = require('..')
  const questions = readQuestions(userPath(settings.file)).slice(0, settings.limit)
  const files = { model: userPath(settings.model) }
  const template = settings.template && userPath(settings.template)
  const { predict, budgets } = settings
  const config = {
    ctx_size: predict + 2048,
    seed: 1,
    predict,
    chat_template: template,
    ...settings.config
  }
  for (const reasoning_budget of budgets) new Llm({ files, config: { reasoning_budget } }) // Checks it.

  const model = new Llm({ files, config })
  await model.load()
  if (!model.info?.reasoning) {
    throw new SetupError(
      "This model's template has no reasoning, so budgets do nothing. See --template."
    )
  }
  const versions = [files.model, template].map(
    (file) => file && fs.existsSync(file) && fs.statSync(file).mtimeMs
  )
  /** @type {ReturnType<typeof openJournal<Reply>>} */
  const journal = openJournal([files, versions, config], settings.fresh)
  step(`Replies are kept in ${journal.file}, and the same command goes on from there`)

  const trials = await runTrials(questions, budgets, async (question, reasoning_budget) => {
    const earlier = journal.get([question, reasoning_budget])
    if (earlier) return earlier
    const start = performance.now()
    const response = await model.run(question, { generationParams: { reasoning_budget } })
    const { text, stats } = await response.result()
    // Only a question's first budget has to evaluate it, so that time is left out for all.
    const seconds = (performance.now() - start - stats.TTFT) / 1000
    return journal.add([question, reasoning_budget], { text, stats, seconds })
  })
  await model.unload()

  const report = summarize(trials)
  const chart = settings.chart ? userPath(settings.chart) : journal.file.replace(/jsonl$/, 'svg')
  if (settings.json) console.log(JSON.stringify({ ...report, chart }))
  else printReport(report)
  fs.writeFileSync(chart, drawReport(report))
  step(`The chart is in ${chart}`)
})
