// The default speculation beside none, where it should help and where it cannot.
const { ensureReasoner } = require('../scripts/models/catalog')
const { compare, table } = require('./lib/figures')
const { load } = require('./lib/models')

const PASSAGE = `The lighthouse on the northern cape was built in 1871, after three ships were lost in \
one winter. Its keeper climbed ninety steps each evening to light the lamp, and wrote the weather in \
a green book. When the light was automated, the village bought the tower and turned it into a small \
museum. Visitors can still read the green book, and on clear days they can see the islands.`

const CODE = `function total(items) {
  let sum = 0
  for (const item of items) {
    if (item.price > 0 && item.count > 0) sum += item.price * item.count
  }
  return Math.round(sum * 100) / 100
}`

// Each prompt comes once, as the drafter remembers earlier replies.
const QUESTIONS = [
  'Is 391 prime?',
  'A tank fills in 6 hours by one pipe and in 9 by another. How long does it take with both?',
  'Why are the tides higher at full moon?',
  'Ann is taller than Bo. Cy is shorter than Di, who is shorter than Bo. Who is second tallest?',
  'A shop takes 20% off a coat, then adds 10% tax. It now costs 132 euros. What did it cost before?'
]

const TASKS = {
  'Quoting a passage': `Repeat this text exactly.\n\n${PASSAGE}`,
  'Editing code': `Rename sum to cost in this code.\n\n${CODE}`,
  'Writing a story': 'Write a story about a fox.',
  'Writing a poem in French': 'Écris un long poème sur la mer.'
}

const CHUNKS_IN_A_TURN = 8

/**
 * A run that goes on only while it has the turn.
 * @param {import('..')} model
 * @param {string} prompt
 * @param {import('..').GenerationParams} generationParams
 * @param {number} length In chunks. A cancel ends it there, as `predict` would close a thought.
 */
async function startRunner(model, prompt, generationParams, length) {
  const response = await model.run(prompt, { generationParams })
  const stream = response[Symbol.asyncIterator]()
  await stream.next()
  await model.suspend()
  const runner = { response, text: '', chunks: 0, seconds: 0, isDone: false, takeTurn }
  async function takeTurn() {
    const start = performance.now()
    await model.resume()
    for (let i = 0; i < CHUNKS_IN_A_TURN && !runner.isDone; i++) {
      const { value = '', done } = await stream.next()
      runner.text += value
      runner.isDone = Boolean(done) || ++runner.chunks >= length
    }
    await (runner.isDone ? response.cancel() : model.suspend())
    runner.seconds += (performance.now() - start) / 1000
  }
  return runner
}

/**
 * Tokens per second on each model. They take turns of a few tokens, as the machine's speed drifts.
 * @param {import('..')[]} models
 * @param {string} prompt
 * @param {import('..').GenerationParams} params
 * @param {number} length
 */
async function race(models, prompt, params, length) {
  const runners = []
  for (const model of models) runners.push(await startRunner(model, prompt, params, length))
  while (runners.some(({ isDone }) => !isDone)) {
    for (const runner of runners) if (!runner.isDone) await runner.takeTurn()
  }
  if (runners[0]?.text !== runners[1]?.text) console.log(`The texts differ for: ${prompt}`)
  const speeds = runners.map(
    async ({ response, seconds }) => (await response.result()).stats.generatedTokens / seconds
  )
  return Promise.all(speeds)
}

module.exports = async function speculation() {
  table('With speculation beside without, in tokens per second')
  const file = await ensureReasoner('smollm3', 'Q4_K_M')
  const models = [
    await load(file, { seed: 1, speculative: 'ngram' }),
    await load(file, { seed: 1 })
  ]
  /** @type {number[][]} */
  const thoughts = []
  for (const question of QUESTIONS) thoughts.push(await race(models, question, {}, 320))
  const bySide = [0, 1].map((side) => thoughts.map((speeds) => Number(speeds[side])))
  compare('Thinking', bySide, '1.2 or more')
  for (const [task, prompt] of Object.entries(TASKS)) {
    const speeds = await race(models, prompt, { reasoning_budget: 0 }, 128)
    compare(
      task,
      speeds.map((speed) => [speed]),
      '0.98 or more'
    )
  }
  for (const model of models) await model.unload()
}
