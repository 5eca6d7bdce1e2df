// npm run bench:cuts: how good the answers are after a thought is cut. docs/performance-reasoning.md has figures.
const { countOf, readArguments } = require('../scripts/lib/arguments')
const { build } = require('../scripts/lib/build')
const { SetupError, main, userPath } = require('../scripts/lib/shell')
const { FLAGS, FLAGS_USAGE, budgetsIn, openExperiment, seedOf } = require('./lib/experiment')
const { row } = require('./lib/figures')
const { flawOf } = require('./lib/spoilt')

const USAGE = `Usage: npm run bench:cuts -- QUESTIONS ${FLAGS_USAGE}
  [--budgets 0,128,auto,button] [--system TEXT] [--predict N] [--limit QUESTIONS] [--message TEXT|false]`

/** In place of a budget: none, and `finishReasoning()` at a random moment. */
const BUTTON = 'button'
const LATEST_PRESS = 200

/** @typedef {{ question: string, answer: string, kind: unknown }} Question */
/** @typedef {Pick<import('..').Result, 'text' | 'reasoning' | 'stats'>} Reply */

/**
 * @param {string} file
 * @returns {Question[]}
 */
function readQuestions(file) {
  const { readRecords, textField } = require('../dist/lib/tune/records')
  return readRecords(file).map((entry) => ({
    question: textField(entry, 'question'),
    answer: textField(entry, 'answer').trim(),
    kind: entry.fields.kind
  }))
}

/**
 * @param {import('..')} model
 * @param {Question} question
 * @param {string} budget
 * @returns {Promise<Reply>}
 */
async function ask(model, { question }, budget) {
  const seed = seedOf(question, 1)
  const press = 1 + (seed % LATEST_PRESS)
  const isButton = budget === BUTTON
  const generationParams = isButton ? { seed } : { seed, reasoning_budget: budget }
  const response = await model.run(question, { generationParams })
  let pieces = 0
  for await (const { type } of response.events()) {
    if (isButton && type === 'reasoning' && ++pieces === press) response.finishReasoning()
  }
  const { text, reasoning, stats } = await response.result()
  return { text, reasoning, stats }
}

/**
 * An everyday answer has no working that ends in it, so a number counts wherever it stands.
 * @param {Reply} reply
 * @param {Question} question
 */
function isRightReply({ text }, { question, answer, kind }) {
  const { isRight } = require('../dist/lib/tune/grading')
  return isRight(text, { question, answer, matchesAnywhere: kind === 'everyday' })
}

/**
 * @param {string} budget
 * @param {[Question, Reply][]} trials
 */
function printRow(budget, trials) {
  const right = trials.filter(([question, reply]) => isRightReply(reply, question))
  const stats = trials.map(([, reply]) => reply.stats)
  const cut = stats.filter(({ reasoningEnd }) =>
    ['budget', 'caller'].includes(String(reasoningEnd))
  )
  /** @type {(all: typeof stats, tokensOf: (each: import('..').Stats) => number) => string} */
  const mean = (all, tokensOf) =>
    all.length > 0
      ? (all.reduce((sum, each) => sum + tokensOf(each), 0) / all.length).toFixed(0)
      : ''
  /** @param {import('..').Stats} each */
  const answerTokens = (each) => each.generatedTokens - each.reasoningTokens
  row(
    budget,
    `${right.length} of ${trials.length}`,
    mean(stats, (each) => each.generatedTokens),
    mean(stats, answerTokens),
    `${stats.filter(({ reasoningTokens }) => reasoningTokens === 0).length}`,
    `${cut.length}`,
    mean(cut, answerTokens),
    `${trials.filter(([, { text }]) => flawOf(text)).length}`,
    `${stats.filter(({ stopReason }) => !['eos', 'predictionLimit'].includes(stopReason)).length}`,
    `${stats.filter(({ stopReason }) => stopReason === 'predictionLimit').length}`
  )
}

main(async () => {
  const { values, positionals } = readArguments(USAGE, {
    ...FLAGS,
    system: { type: 'string' },
    budgets: { type: 'string', default: '0,128,auto' },
    predict: { type: 'string', default: '2048' },
    limit: { type: 'string' },
    message: { type: 'string', default: 'true' }
  })
  const budgets = budgetsIn(values.budgets)
  const areValid = budgets.every((each) => each === BUTTON || /^(\d+|auto)$/.test(each))
  if (positionals.length !== 1 || budgets.length === 0 || !areValid) throw new SetupError(USAGE)
  const limit = values.limit === undefined ? undefined : countOf(values.limit, '--limit')
  build()
  const questions = readQuestions(userPath(String(positionals[0]))).slice(0, limit)
  const predict = countOf(values.predict, '--predict')
  const { system: system_prompt, message: reasoning_budget_message } = values
  const settings = { predict, system_prompt, reasoning_budget_message }
  const { model, remembered } = await openExperiment(values, settings, 1280 + predict)

  // One run goes first, so that the others can copy its system prompt instead of evaluating it.
  await (await model.run('?', { prefill: true })).await()
  const trials = await Promise.all(
    budgets.map((budget) =>
      Promise.all(
        questions.map(async (question) => {
          const reply = await remembered([question, budget], () => ask(model, question, budget))
          return /** @type {[Question, Reply]} */ ([question, reply])
        })
      )
    )
  )
  await model.unload()

  row(
    'Budget',
    'Right',
    'All tokens',
    'Answer',
    'No thought',
    'Cut',
    'Answer after a cut',
    'Spoilt',
    'Ended by us',
    'Unfinished'
  )
  row(...Array(10).fill('---'))
  for (const [index, budget] of budgets.entries()) printRow(budget, trials[index] ?? [])
  for (const [, { text }] of trials.flat()) {
    if (flawOf(text)) console.log(`\nThis answer ${flawOf(text)}:\n${text}`)
  }
})
