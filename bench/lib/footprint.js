// The resident memory of a fresh process that loads a model, generates, and unloads it.
const { capture } = require('../../scripts/lib/shell')

/**
 * In MB.
 * @param {string} file
 * @param {number} tokens
 * @returns {{ idle: number, peak: number, unloaded: number }}
 */
function footprintOf(file, tokens) {
  return JSON.parse(capture(process.execPath, [__filename, file, String(tokens)]))
}

/** @param {string[]} args */
async function printOwnFootprint([file = '', tokens]) {
  const Llm = require('../..')
  const idle = process.memoryUsage.rss() / 1e6
  const model = new Llm({ files: { model: file }, config: { device: 'cpu' } })
  await model.load()
  await (await model.run('Once', { generationParams: { predict: Number(tokens) } })).await()
  const peak = (process.resourceUsage().maxRSS * 1024) / 1e6
  await model.unload()
  console.log(JSON.stringify({ idle, peak, unloaded: process.memoryUsage.rss() / 1e6 }))
}

if (require.main === module) void printOwnFootprint(process.argv.slice(2))

module.exports = { footprintOf }
