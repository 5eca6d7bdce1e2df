// npm run bench:answers: whether 'auto' thinks where it should, and whether the model uses a tool's
// result. docs/choosing-a-budget.md has figures.
const { countOf, readArguments } = require('../scripts/lib/arguments')
const { build } = require('../scripts/lib/build')
const { SetupError, main, userPath } = require('../scripts/lib/shell')
const { ensureReasoner } = require('../scripts/models/catalog')
const { row } = require('./lib/figures')
const { isGoodReply, promptOf, readRequests } = require('./lib/requests')

const USAGE = `Usage: npm run bench:answers -- REQUESTS... [--model FILE.gguf] [--budgets default,0,128,auto]
  [--seeds N] [--predict N] [--parallel RUNS] [--show]
bench/data has files of requests.`

/** @typedef {import('./lib/requests').Request} Request */
/** @typedef {{ request: Request, budget: string, reply: import('..').Result }} Outcome */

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
    for (const kind of new Set(own.map(({ request }) => request.kind))) {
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
  const said = JSON.stringify(toolCalls.length > 0 ? [text, toolCalls] : text)
  console.log(`${verdict} at ${budget}, ${stats.reasoningTokens} of thought: ${asked} ${said}`)
}

main(async () => {
  const { values, positionals } = readArguments(USAGE, {
    model: { type: 'string' },
    budgets: { type: 'string', default: 'auto' },
    seeds: { type: 'string', default: '1' },
    predict: { type: 'string', default: '1024' },
    parallel: { type: 'string', default: '24' },
    show: { type: 'boolean', default: false }
  })
  if (positionals.length === 0) throw new SetupError(USAGE)
  const budgets = values.budgets.split(/[\s,]+/).filter(Boolean)
  const seeds = Array.from({ length: countOf(values.seeds, '--seeds') }, (_, index) => index + 1)
  const predict = countOf(values.predict, '--predict')
  const parallel = countOf(values.parallel, '--parallel')
  build()
  const requests = positionals.flatMap((file) => readRequests(userPath(file)))
  const file = values.model ? userPath(values.model) : await ensureReasoner('smollm3')

  const Llm = require('..')
  const config = { parallel, predict, ctx_size: parallel * (1024 + predict) }
  const model = new Llm({ files: { model: file }, config })
  await model.load()
  /** @type {Promise<Outcome>[]} */
  const outcomes = []
  for (const budget of budgets) {
    for (const request of requests) {
      const prompt = promptOf(request)
      const limits = budget === 'default' ? {} : { reasoning_budget: budget }
      // The seeds then copy the prompt's state, instead of each evaluating it.
      await (await model.run(prompt, { prefill: true, generationParams: limits })).await()
      for (const seed of seeds) {
        const response = await model.run(prompt, { generationParams: { ...limits, seed } })
        outcomes.push(response.result().then((reply) => ({ request, budget, reply })))
      }
    }
  }
  const finished = await Promise.all(outcomes)
  await model.unload()

  printTable(finished)
  for (const outcome of finished) {
    if (values.show || !isGoodReply(outcome.reply, outcome.request)) printReply(outcome)
  }
})
