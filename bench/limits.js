// npm run bench:limits: replies to hard questions under `max_seconds`, alone and beside other runs,
// and beside a `predict` that takes the same time.
const { hostname } = require('node:os')
const { setTimeout: sleep } = require('node:timers/promises')
const { countOf, readArguments } = require('../scripts/lib/arguments')
const { build } = require('../scripts/lib/build')
const { SetupError, main, userPath } = require('../scripts/lib/shell')
const { ensureReasoner } = require('../scripts/models/catalog')
const { median, row } = require('./lib/figures')
const { generate, load } = require('./lib/models')

const USAGE = `Usage: npm run bench:limits -- QUESTIONS [--granite] [--seconds 10,20] [--runs 20] [--ways alone,together,predict] [--fresh]
It takes the first questions that are not of the kind 'everyday'. The same command goes on where an
earlier one has stopped. 'predict' gives a reply as many tokens as fit the time at the speed of 'alone'.`

const LANES = 3

/** @typedef {{ text: string, seconds: number, stats: import('..').Stats }} Outcome */

/**
 * @param {import('..')} model
 * @param {string} question
 * @param {import('..').GenerationParams} params
 * @param {string} cacheScope So that the drafter has not learnt an earlier reply to the question.
 * @returns {Promise<Outcome>}
 */
async function timedReply(model, question, params, cacheScope) {
  const start = performance.now()
  const { text, stats } = await generate(model, question, params, { cacheScope })
  return { text, stats, seconds: (performance.now() - start) / 1000 }
}

/**
 * The lanes begin one after another, so that prompts fall into the others' replies.
 * @template Item
 * @param {Item[]} items
 * @param {number} lanes
 * @param {number} seconds
 * @param {(item: Item) => Promise<Outcome>} ask
 */
async function inLanes(items, lanes, seconds, ask) {
  /** @type {Outcome[]} */
  const outcomes = []
  const queue = items.entries()
  const work = async (/** @type {unknown} */ _, /** @type {number} */ lane) => {
    await sleep((1000 * seconds * lane) / lanes)
    for (const [index, item] of queue) outcomes[index] = await ask(item)
  }
  await Promise.all(Array.from({ length: lanes }, work))
  return outcomes
}

/**
 * @param {Outcome[]} alone
 * @param {number} seconds
 */
function tokensIn(alone, seconds) {
  return Math.round(median(alone.map(({ stats }) => stats.TPS * (seconds - stats.TTFT / 1000))))
}

main(async () => {
  const { values, positionals } = readArguments(USAGE, {
    granite: { type: 'boolean', default: false },
    seconds: { type: 'string', default: '10,20' },
    runs: { type: 'string', default: '20' },
    ways: { type: 'string', default: 'alone,together,predict' },
    fresh: { type: 'boolean', default: false }
  })
  const ways = values.ways.split(',')
  if (positionals.length !== 1 || (ways.includes('predict') && ways[0] !== 'alone'))
    throw new SetupError(USAGE)
  build()
  const { isRight } = require('../dist/lib/tune/grading')
  const all = require('../dist/lib/tune/questions').readQuestions(userPath(String(positionals[0])))
  const questions = all
    .filter(({ kind }) => kind !== 'everyday')
    .slice(0, countOf(values.runs, '--runs'))
  const name = values.granite ? 'granite' : 'smollm3'
  const journal = require('../dist/lib/tune/journal').openJournal(
    ['limits', name, hostname()],
    values.fresh
  )
  // Granite thinks only under a budget, and this one has no cap.
  const config = {
    speculative: undefined,
    parallel: LANES,
    ctx_size: 2048 * LANES,
    reasoning_effort: 'max'
  }
  const model = await load(await ensureReasoner(name), config)
  await generate(model, '?', {}, { prefill: true }) // The template's system prompt.

  const rows = [
    ['Limit', 'Way', 'Median seconds', 'Latest', 'Not cut', 'Right'],
    Array(6).fill('---')
  ]
  for (const seconds of values.seconds.split(',').map((each) => countOf(each, '--seconds'))) {
    /** @type {Outcome[]} */
    let alone = []
    for (const way of ways) {
      const params =
        way === 'predict' ? { predict: tokensIn(alone, seconds) } : { max_seconds: seconds }
      const outcomes = await inLanes(
        questions,
        way === 'together' ? LANES : 1,
        seconds,
        async (each) => {
          const task = [way, seconds, each.question]
          const outcome = Object(
            journal.get(task) ??
              journal.add(task, await timedReply(model, each.question, params, `${way} ${seconds}`))
          )
          const { generatedTokens, reasoningTokens, stopReason } = outcome.stats
          const facts = {
            way,
            ...params,
            took: outcome.seconds,
            generatedTokens,
            reasoningTokens,
            stopReason
          }
          console.log(JSON.stringify({ ...facts, expected: each.answer, text: outcome.text }))
          return outcome
        }
      )
      if (way === 'alone') alone = outcomes
      const times = outcomes.map((each) => each.seconds)
      const whole = outcomes.filter(({ stats }) => stats.stopReason === 'eos')
      const right = questions.filter((each, index) => isRight(outcomes[index]?.text ?? '', each))
      const cells = [median(times), Math.max(...times)].map((time) => time.toFixed(2))
      rows.push([
        `${seconds}`,
        way,
        ...cells,
        `${whole.length}`,
        `${right.length} of ${questions.length}`
      ])
    }
  }
  for (const cells of rows) row(...cells)
}).then(() => process.exit())
