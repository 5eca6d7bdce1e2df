// The default speculation beside none, where it should help and where it cannot. drafts.js has
// the thoughts on hard questions.
const { ensureReasoner } = require('../scripts/models/catalog')
const { seedOf } = require('./lib/experiment')
const { compare, interleave, table, timed } = require('./lib/figures')
const { generate, load } = require('./lib/models')
const { race } = require('./lib/race')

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
  'A shop takes 20% off a coat, then adds 10% tax. It now costs 132 euros. What did it cost before?',
  'How many minutes are there between 8:40 on Monday and 15:05 on Tuesday?'
]

const TASKS = {
  'Quoting a passage': `${PASSAGE}\n\nWrite out the passage above again, word for word.`,
  'Editing code': `Rename sum to cost in this code.\n\n${CODE}`,
  'Writing a story': 'Write a story about a fox.',
  'Writing a poem in French': 'Écris un long poème sur la mer.',
  'Writing a story in Chinese': '写一个关于狐狸的故事。'
}

const SETTINGS = { parallel: 2, ctx_size: 4096 }

/**
 * Two thoughts at once, as in a batch.
 * @param {import('..')} model
 */
const pairOn = (model) => async (/** @type {number} */ round) => {
  const think = (/** @type {string} */ question) =>
    generate(model, question, { reasoning_budget: 128, predict: 160, seed: seedOf(question, 1) })
  const pair = QUESTIONS.slice(2 * round, 2 * round + 2)
  let tokens = 0
  const time = await timed(async () => {
    for (const { stats } of await Promise.all(pair.map(think))) tokens += stats.generatedTokens
  })
  return (1000 * tokens) / time
}

/** @param {'smollm3' | 'granite'} name */
async function measure(name) {
  const file = await ensureReasoner(name, 'Q4_K_M')
  const models = [
    await load(file, { ...SETTINGS, speculative: 'ngram' }),
    await load(file, SETTINGS)
  ]
  for (const [task, prompt] of Object.entries(TASKS)) {
    const speeds = await race(models, prompt, { reasoning_budget: 0, seed: seedOf(prompt, 1) }, 128)
    compare(
      `${name}: ${task}`,
      speeds.map((speed) => [speed]),
      '0.99 or more'
    )
  }
  compare(`${name}: Two runs at once`, await interleave(3, ...models.map(pairOn)), 'above 1')
  for (const model of models) await model.unload()
}

module.exports = async function speculation() {
  table('With speculation beside without, in tokens per second')
  await measure('smollm3')
  await measure('granite')
}
