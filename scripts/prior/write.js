// node scripts/prior/write.js: has the reasoning models answer prompts.txt, and writes their replies
// to lib/native/prior.json. The n-gram drafter counts that text, so that it begins warm.
// The prompts are model-written, and none is a question of a benchmark.
const fs = require('node:fs')
const path = require('node:path')
const { openExperiment, seedOf } = require('../../bench/lib/experiment')
const { build } = require('../lib/build')
const { ROOT, main } = require('../lib/shell')

const SETTINGS = { reasoning_budget: 448, reasoning_budget_message: false, predict: 704 }

/**
 * @param {string} name Of a reasoning model.
 * @param {string[]} prompts
 */
async function repliesOf(name, prompts) {
  const flags = { model: name, parallel: '24', fresh: false }
  const { model, remembered } = await openExperiment(flags, SETTINGS, 1280)
  /** @param {string} prompt */
  const ask = async (prompt) => {
    const generationParams = { seed: seedOf(prompt, 1) }
    const { reasoning, text } = await (await model.run(prompt, { generationParams })).result()
    return `${reasoning.trim()}\n\n${text.trim()}\n\n`
  }
  const replies = await Promise.all(prompts.map((each) => remembered(each, () => ask(each))))
  await model.unload()
  return replies
}

main(async () => {
  build()
  const prompts = fs.readFileSync(path.join(__dirname, 'prompts.txt'), 'utf8').trim().split('\n')
  const replies = [
    ...(await repliesOf('granite', prompts.slice(0, prompts.length / 2))),
    ...(await repliesOf('smollm3', prompts))
  ]
  fs.writeFileSync(
    path.join(ROOT, 'lib/native/prior.json'),
    `${JSON.stringify(replies, null, 2)}\n`
  )
})
