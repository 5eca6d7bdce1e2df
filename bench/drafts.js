// npm run bench:drafts: how many tokens a step the n-gram drafter would give. A model's replies are
// recorded once, and replaying them then takes a second. docs/performance.md has figures.
const { countOf, readArguments } = require('../scripts/lib/arguments')
const { build, nativeTool } = require('../scripts/lib/build')
const { SetupError, capture, main, userPath } = require('../scripts/lib/shell')
const { FLAGS, FLAGS_USAGE, openExperiment, seedOf } = require('./lib/experiment')
const { promptOf, readRequests } = require('./lib/requests')

const USAGE = `Usage: npm run bench:drafts -- REQUESTS ${FLAGS_USAGE} [--count N]
Requests of the kind 'everyday' are left out.`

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

main(async () => {
  const { values, positionals } = readArguments(USAGE, {
    ...FLAGS,
    count: { type: 'string', default: '31' }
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
  const input = JSON.stringify({ prior: require('../lib/native/prior.json').join(''), recordings })
  console.log(capture(nativeTool('replay-drafts'), [file], { input }))
})
