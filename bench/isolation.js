// What preparing one run costs another's stream, and what a turn costs late in a long chat.
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { ROOT } = require('../scripts/lib/shell')
const { compare, interleave, median, table, timed } = require('./lib/figures')
const { endless, filler, generate, load } = require('./lib/models')

/** @typedef {import('..')} Llm */

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds))

/**
 * The longest time between two tokens of a stream while `disturb` runs, in milliseconds.
 * @param {Llm} model
 * @param {() => Promise<unknown>} disturb
 */
async function longestGap(model, disturb) {
  const generationParams = { logit_bias: await endless(model) }
  const stream = await model.run('Tell a story.', { generationParams })
  await new Promise((resolve) => stream.onUpdate(resolve))
  const times = [performance.now()]
  stream.onUpdate(() => times.push(performance.now()))
  await sleep(50)
  await disturb()
  // The steps from here on would hold pieces of the other run's prompt.
  const gaps = [...times.slice(1), performance.now()].map(
    (time, index) => time - Number(times[index])
  )
  await stream.cancel()
  return Math.max(...gaps)
}

/**
 * Takes a run up to where its prompt would be evaluated.
 * @param {Llm} model
 * @param {import('..').Prompt} prompt
 * @param {import('..').RunOptions} [options]
 */
async function prepare(model, prompt, options) {
  const response = await model.run(prompt, options)
  await response
    .events()
    .next()
    .catch(() => {})
  response.cancel()
}

/** @param {number} index */
const toolOf = (index) => ({
  type: /** @type {const} */ ('function'),
  name: `tool_${index}`,
  description: 'Looks up the records that fit a query.',
  parameters: {
    type: 'object',
    properties: { query: { type: 'string' }, limit: { type: 'integer', minimum: 1, maximum: 50 } },
    required: ['query']
  }
})

/**
 * @param {string} file
 * @param {string} folder
 */
async function stalls(file, folder) {
  table("A stream's longest gap while another run is prepared, and without one, in milliseconds")
  const chat_template = path.join(ROOT, 'examples', 'templates', 'tools.jinja')
  const model = await load(file, { parallel: 2, ctx_size: 16_384, threads: 1, chat_template })
  const cacheKey = path.join(folder, 'chat')
  await generate(
    model,
    await filler(model, 2000, 0),
    { predict: 1 },
    { cacheKey, saveCacheToDisk: true }
  )
  const question = { role: 'user', content: 'Hi' }
  const text = 'Some words. '.repeat(325_000)
  const tools = [...Array.from({ length: 74 }, (_, index) => toolOf(index)), question]
  const messages = Array.from({ length: 2001 }, (_, i) => ({
    role: i % 2 ? 'assistant' : 'user',
    content: `Note ${i}`
  }))
  const evict = () =>
    Promise.all(
      ['a', 'b'].map((each) =>
        generate(model, [{ role: 'system', content: each }, question], { predict: 1 })
      )
    )

  for (const [work, disturb] of Object.entries({
    '3.9 MB of text': () => prepare(model, text),
    '74 tools': () => prepare(model, tools),
    '2,000 messages': () => prepare(model, messages),
    'A saved chat of 2,000 tokens': () => prepare(model, 'More', { cacheKey })
  })) {
    const measures = [disturb, () => sleep(200)].map((each) => async () => {
      await evict()
      return longestGap(model, each)
    })
    compare(work, await interleave(7, ...measures), '30 ms more, or less')
  }
  await model.unload()
}

/**
 * @param {string} file
 * @param {string} folder
 */
async function turns(file, folder) {
  table('One more turn of a sliding chat, beside turn 100, in milliseconds')
  const measures = []
  const models = []
  for (const count of [4000, 100]) {
    const model = await load(file, { ctx_size: 512, n_discarded: 128, predict: 1 })
    const cacheKey = path.join(folder, `turns-${count}`)
    const history = Array.from({ length: 2 * count - 1 }, (_, i) => ({
      role: i % 2 ? 'assistant' : 'user',
      content: `Note ${i % 100}`
    }))
    await generate(model, history, {}, { cacheKey })
    models.push(model)
    measures.push(async () => {
      const times = []
      while (times.length < 10)
        times.push(await timed(() => generate(model, 'Go on.', {}, { cacheKey })))
      return median(times)
    })
  }
  compare('Turn 4,000', await interleave(7, ...measures), '2 or less')
  for (const model of models) await model.unload()
}

/** @param {string} file */
module.exports = async function isolation(file) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'thinkcap-'))
  try {
    await stalls(file, folder)
    await turns(file, folder)
  } finally {
    fs.rmSync(folder, { recursive: true })
  }
}
