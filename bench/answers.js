// npm run bench:answers: whether 'auto' thinks where it should, whether the right tool is called and
// its result used, and whether a long answer is whole.
// docs/performance-reasoning.md and docs/performance-tools.md have figures.
const path = require('node:path')
const { countOf, readArguments } = require('../scripts/lib/arguments')
const { build } = require('../scripts/lib/build')
const { SetupError, main, userPath } = require('../scripts/lib/shell')
const {
  FLAGS,
  FLAGS_USAGE,
  budgetsIn,
  limitsOf,
  openExperiment,
  seedOf
} = require('./lib/experiment')
const { row } = require('./lib/figures')
const { isGoodReply, isJudgedByCalls, promptOf, readRequests } = require('./lib/requests')

const USAGE = `Usage: npm run bench:answers -- REQUESTS... ${FLAGS_USAGE}
  [--budgets default,0,128,auto] [--system TEXT] [--seeds N] [--predict N] [--show]
bench/data has files of requests.`

/** Where only the calls count, an answer of this many pieces is taken to have none. */
const PIECES_BEFORE_A_CALL = 64

/** @typedef {import('./lib/requests').Request} Request */
/** @typedef {{ request: Request, budget: string, reply: Reply }} Outcome */
/** @typedef {Pick<import('..').Result, 'text' | 'reasoning' | 'toolCalls' | 'stats'>} Reply */

/** @param {Outcome[]} outcomes */
function cellsOf(outcomes) {
  const stats = outcomes.map(({ reply }) => reply.stats)
  /** @param {'reasoningTokens' | 'generatedTokens'} name */
  const mean = (name) =>
    (stats.reduce((sum, each) => sum + each[name], 0) / stats.length).toFixed(0)
  const good = outcomes.filter(({ request, reply }) => isGoodReply(reply, request))
  return [
    `${good.length} of ${outcomes.length}`,
    `${stats.filter((each) => each.reasoningTokens === 0).length}`,
    mean('reasoningTokens'),
    mean('generatedTokens')
  ]
}

/** @param {Outcome[]} outcomes */
function printTable(outcomes) {
  row('Budget', 'Kind', 'Good', 'No thought', 'Tokens of thought', 'All tokens')
  row(...Array(6).fill('---'))
  for (const budget of new Set(outcomes.map((each) => each.budget))) {
    const own = outcomes.filter((each) => each.budget === budget)
    for (const kind of new Set(own.map(({ request }) => String(request.kind)))) {
      row(budget, kind, ...cellsOf(own.filter(({ request }) => request.kind === kind)))
    }
    row(budget, 'all', ...cellsOf(own))
  }
}

/** @param {Outcome} outcome */
function printReply({ request, budget, reply }) {
  const { text, toolCalls, stats } = reply
  const verdict = isGoodReply(reply, request) ? 'good' : 'BAD'
  const asked = JSON.stringify(request.question ?? request.turns?.at(-1))
  const calls = toolCalls.map(({ name, argumentsText }) => ` ${name}${argumentsText}`)
  const said = JSON.stringify(text) + calls.join('')
  console.log(`${verdict} at ${budget}, ${stats.reasoningTokens} of thought: ${asked} ${said}`)
}

/**
 * @param {import('..')} model
 * @param {Request} request
 * @param {import('..').GenerationParams} generationParams
 * @returns {Promise<Reply>}
 */
async function ask(model, request, generationParams) {
  const response = await model.run(promptOf(request), { generationParams })
  let pieces = 0
  for await (const { type } of response.events()) {
    if (type === 'text' && ++pieces === PIECES_BEFORE_A_CALL && isJudgedByCalls(request)) break
  }
  const { text, reasoning, toolCalls, stats } = await response.result()
  return { text, reasoning, toolCalls, stats }
}

main(async () => {
  const { values, positionals } = readArguments(USAGE, {
    ...FLAGS,
    budgets: { type: 'string', default: 'auto' },
    system: { type: 'string' },
    seeds: { type: 'string', default: '1' },
    predict: { type: 'string', default: '1024' },
    show: { type: 'boolean', default: false }
  })
  if (positionals.length === 0) throw new SetupError(USAGE)
  const rounds = Array.from({ length: countOf(values.seeds, '--seeds') }, (_, index) => index + 1)
  const predict = countOf(values.predict, '--predict')
  build()
  const requests = positionals.flatMap((file) =>
    readRequests(userPath(file)).map((each) => ({ kind: path.parse(file).name, ...each }))
  )
  const settings = { predict, system_prompt: values.system, parallel_tool_calls: true }
  const { model, remembered } = await openExperiment(values, settings, 2048 + predict)

  // Prompts are evaluated one at a time, so that each can copy what it shares with an earlier one.
  /** @type {Promise<unknown>} */
  let prefilled = Promise.resolve()
  /** @type {(request: Request, budget: string, seed: number) => Promise<Outcome>} */
  const outcomeOf = async (request, budget, seed) => {
    const generationParams = { ...limitsOf(budget), seed }
    const reply = await remembered([request, budget, seed], async () => {
      prefilled = prefilled.then(async () =>
        (await model.run(promptOf(request), { prefill: true, generationParams })).await()
      )
      await prefilled
      return ask(model, request, generationParams)
    })
    return { request, budget, reply }
  }
  const finished = await Promise.all(
    requests.flatMap((request) =>
      budgetsIn(values.budgets).flatMap((budget) =>
        rounds.map((round) => outcomeOf(request, budget, seedOf(request, round)))
      )
    )
  )
  await model.unload()

  printTable(finished)
  for (const outcome of finished) {
    if (values.show || !isGoodReply(outcome.reply, outcome.request)) printReply(outcome)
  }
})
