// npm run bench:drafts: how many tokens a step the n-gram drafter would give. A model's replies are
// recorded once, and replaying them then takes a second. docs/performance.md has figures.
const { countOf, readArguments } = require('../scripts/lib/arguments')
const { build, nativeTool } = require('../scripts/lib/build')
const { SetupError, capture, main, userPath } = require('../scripts/lib/shell')
const { FLAGS, FLAGS_USAGE, openExperiment, seedOf } = require('./lib/experiment')
const { compare, table } = require('./lib/figures')
const { load } = require('./lib/models')
const { race } = require('./lib/race')
const { promptOf, readRequests } = require('./lib/requests')

const PRIOR = require('../lib/native/prior.json')

const USAGE = `Usage: npm run bench:drafts -- REQUESTS ${FLAGS_USAGE} [--count N] [--timed N]
Requests of the kind 'everyday' are left out. The first few are also timed, with speculation and without.`

/** A recording ends after this many pieces, by a cancel, as `predict` would close the thought. */
const PIECES = 640

/** Granite thinks only under a budget. No recording reaches this one. */
const SETTINGS = { reasoning_budget: 1024 }

/**
 * The prompt and the reply as the model saw them, with their markup.
 * @param {import('..')} model
 * @param {import('./lib/requests').Request} request
 */
async function record(model, request) {
  const generationParams = { seed: seedOf(request, 1) }
  const pieces = []
  for await (const piece of await model.run(promptOf(request), { generationParams })) {
    if (pieces.push(piece) === PIECES) break
  }
  return { prompt: await model.renderPrompt(promptOf(request)), reply: pieces.join('') }
}

/**
 * @param {string} file
 * @param {import('./lib/requests').Request[]} requests
 */
async function time(file, requests) {
  table('With speculation beside without, in tokens per second')
  const models = [
    await load(file, { ...SETTINGS, speculative: 'ngram' }),
    await load(file, SETTINGS)
  ]
  /** @type {number[][]} */
  const rounds = []
  for (const request of requests) {
    rounds.push(await race(models, promptOf(request), { seed: seedOf(request, 1) }, PIECES))
  }
  const bySide = [0, 1].map((side) => rounds.map((speeds) => Number(speeds[side])))
  compare('Hard questions', bySide, '1.45, and 1.2 on AVX2')
  for (const model of models) await model.unload()
}

main(async () => {
  const { values, positionals } = readArguments(USAGE, {
    ...FLAGS,
    count: { type: 'string', default: '31' },
    timed: { type: 'string', default: '4' }
  })
  if (positionals.length !== 1) throw new SetupError(USAGE)
  build()
  const requests = readRequests(userPath(String(positionals[0])))
    .filter(({ kind }) => kind !== 'everyday')
    .slice(0, countOf(values.count, '--count'))
  const { file, model, remembered } = await openExperiment(values, SETTINGS, 2048)
  const recordings = await Promise.all(
    requests.map((request) => remembered(['drafts', request], () => record(model, request)))
  )
  await model.unload()
  const input = JSON.stringify({ prior: PRIOR.join(''), recordings })
  console.log(capture(nativeTool('replay-drafts'), [file], { input }))
  await time(file, requests.slice(0, countOf(values.timed, '--timed')))
})
