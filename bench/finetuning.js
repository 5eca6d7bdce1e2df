// The speed and memory of training, and whether upstream makes the same of the adapter.
const fs = require('node:fs')
const path = require('node:path')
const { temporaryFolder } = require('../scripts/lib/folders')
const { row, table } = require('./lib/figures')
const { generate, load } = require('./lib/models')
const { llamaServer } = require('./lib/upstream')

const STEPS = 100
const REPLY = 'Ahoy, matey! Ask the parrot. '.repeat(8).trim()

/** @param {number} number */
const questionOf = (number) => [{ role: 'user', content: `Tell me about the number ${number}.` }]

/** @param {string} smallModel */
module.exports = async function finetuning(smallModel) {
  const folder = temporaryFolder()
  const trainDatasetDir = path.join(folder, 'data.jsonl')
  const chats = Array.from({ length: STEPS }, (_, i) => ({
    messages: [...questionOf(100 + i), { role: 'assistant', content: REPLY }]
  }))
  fs.writeFileSync(trainDatasetDir, chats.map((chat) => JSON.stringify(chat)).join('\n'))

  const before = process.memoryUsage.rss()
  const model = await load(smallModel)
  const folders = { outputParametersDir: folder, checkpointSaveDir: folder }
  const options = { trainDatasetDir, ...folders, assistantLossOnly: true, learningRate: 1e-3 }
  const handle = await model.finetune(options)
  /** @type {number[]} */
  const sizes = []
  let speed = 0
  handle.on('stats', (stats) => {
    sizes.push((process.memoryUsage.rss() - before) / 1e6)
    speed = stats.tokens_per_second
  })
  const { path: lora } = await handle.await()
  await model.unload()

  table('Finetuning')
  row('Training, tokens/s', speed.toFixed(0), '', '', '')
  const [all = 0, early = 0] = [STEPS, 10].map((steps) => Math.max(...sizes.slice(0, steps)))
  const work = `Most memory in ${STEPS} steps, MB, beside that in the first 10`
  row(work, all.toFixed(0), early.toFixed(0), (all / early).toFixed(2), 'the same')

  const taught = await load(smallModel, { lora })
  const { text } = await generate(taught, questionOf(7), { temp: 0, predict: 12 })
  await taught.unload()
  const server = await llamaServer(['-m', smallModel, '--lora', lora, '-c', '512'])
  const theirs = await server.chat({ messages: questionOf(7), temperature: 0, max_tokens: 12 })
  server.stop()
  row('An answer with the adapter, beside llama-server', text, theirs.text, '', 'the same')
}
