// npm run bench:cuts: how good the answers are after a thought is cut. docs/choosing-a-budget.md has figures.
const fs = require('node:fs')
const { createHash } = require('node:crypto')
const { countOf, readArguments } = require('../scripts/lib/arguments')
const { build } = require('../scripts/lib/build')
const { SetupError, main, step, userPath } = require('../scripts/lib/shell')
const { ensureReasoner } = require('../scripts/models/catalog')
const { row } = require('./lib/figures')
const { isRightCall } = require('./lib/calls')
const { flawOf } = require('./lib/spoilt')

const USAGE = `Usage: npm run bench:cuts -- QUESTIONS [--model FILE.gguf] [--budgets 0,128,auto,button]
  [--predict N] [--limit QUESTIONS] [--parallel RUNS] [--threads N] [--message TEXT|false] [--fresh]`

/** In place of a budget: none, and `finishReasoning()` at a random moment. */
const BUTTON = 'button'
const LATEST_PRESS = 200

/** @typedef {{ question: string, answer: string, kind: unknown, tools: import('..').Tool[], accepted: Record<string, unknown> }} Question */
/** @typedef {Pick<import('..').Result, 'text' | 'reasoning' | 'toolCalls' | 'stats'>} Reply */

/**
 * Each has an `answer`, or `tools` and the `accepted` calls.
 * @param {string} file
 * @returns {Question[]}
 */
function readQuestions(file) {
  const { readRecords, textField } = require('../dist/lib/tune/records')
  return readRecords(file).map((entry) => {
    const tools = Array.isArray(entry.fields.tools) ? entry.fields.tools : []
    const answer = tools.length > 0 ? '' : textField(entry, 'answer').trim()
    const accepted = Object(entry.fields.accepted)
    return {
      question: textField(entry, 'question'),
      answer,
      kind: entry.fields.kind,
      tools,
      accepted
    }
  })
}

/**
 * @param {import('..')} model
 * @param {Question} question
 * @param {string} budget
 * @returns {Promise<Reply>}
 */
async function ask(model, { question, tools }, budget) {
  const press = 1 + (createHash('sha256').update(question).digest().readUInt16LE() % LATEST_PRESS)
  const isButton = budget === BUTTON
  const generationParams = isButton ? {} : { reasoning_budget: budget }
  const prompt = [...tools, { role: 'user', content: question }]
  const response = await model.run(prompt, { generationParams })
  let pieces = 0
  for await (const { type } of response.events()) {
    if (isButton && type === 'reasoning' && ++pieces === press) response.finishReasoning()
  }
  const { text, reasoning, toolCalls, stats } = await response.result()
  return { text, reasoning, toolCalls, stats }
}

/**
 * An everyday answer has no working that ends in it, so a number counts wherever it stands.
 * @param {Reply} reply
 * @param {Question} question
 */
function isRightReply({ text, toolCalls }, { question, answer, kind, accepted }) {
  if (!answer) return isRightCall(toolCalls, accepted)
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
  const cut = stats.filter(({ reasoningEnd }) => reasoningEnd && reasoningEnd !== 'natural')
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
    `${cut.length}`,
    mean(cut, answerTokens),
    `${trials.filter(([, { text }]) => flawOf(text)).length}`,
    `${stats.filter(({ stopReason }) => stopReason !== 'eos').length}`
  )
}

main(async () => {
  const { values, positionals } = readArguments(USAGE, {
    model: { type: 'string' },
    budgets: { type: 'string', default: '0,128,auto' },
    predict: { type: 'string', default: '2048' },
    limit: { type: 'string' },
    parallel: { type: 'string', default: '36' },
    threads: { type: 'string' },
    message: { type: 'string', default: 'true' },
    fresh: { type: 'boolean', default: false }
  })
  const budgets = values.budgets
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)
  const areValid = budgets.every((each) => each === BUTTON || /^(\d+|auto)$/.test(each))
  if (positionals.length !== 1 || budgets.length === 0 || !areValid) throw new SetupError(USAGE)
  const limit = values.limit === undefined ? undefined : countOf(values.limit, '--limit')
  const parallel = countOf(values.parallel, '--parallel')
  build()
  const questions = readQuestions(userPath(String(positionals[0]))).slice(0, limit)
  const file = values.model ? userPath(values.model) : await ensureReasoner('smollm3')

  const Llm = require('..')
  const predict = countOf(values.predict, '--predict')
  const sampling = { seed: 1, predict, reasoning_budget_message: values.message }
  const ctx_size = parallel * (1280 + predict)
  const config = { ...sampling, parallel, ctx_size, threads: values.threads }
  const model = new Llm({ files: { model: file }, config })
  await model.load()
  const { openJournal } = require('../dist/lib/tune/journal')
  /** @type {import('../dist/lib/tune/journal').Journal<Reply>} */
  const journal = openJournal([file, fs.statSync(file).mtimeMs, sampling], values.fresh)
  step(`Replies are kept in ${journal.file}, and the same command goes on from there`)

  // One run goes first, so that the others can copy its system prompt instead of evaluating it.
  await (await model.run('?', { prefill: true })).await()
  const trials = await Promise.all(
    budgets.map((budget) =>
      Promise.all(
        questions.map(async (question) => {
          const task = [question, budget]
          const reply = journal.get(task) ?? journal.add(task, await ask(model, question, budget))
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
    'Cut',
    'Answer after a cut',
    'Spoilt',
    'Unfinished'
  )
  row(...Array(8).fill('---'))
  for (const [index, budget] of budgets.entries()) printRow(budget, trials[index] ?? [])
  for (const [, { text }] of trials.flat()) {
    if (flawOf(text)) console.log(`\nThis answer ${flawOf(text)}:\n${text}`)
  }
})
