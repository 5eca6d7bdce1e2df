// `Llm.inspect`'s estimate, beside what a load and a full context add to the peak. Linux only.
const path = require('node:path')
const { capture } = require('../scripts/lib/shell')
const { compare, row, table } = require('./lib/figures')

const CONTEXT = 2048

/** @param {string} model */
async function measure(model) {
  const Llm = require('..')
  const config = { device: /** @type {const} */ ('cpu'), ctx_size: CONTEXT }
  const before = process.memoryUsage.rss()
  const start = performance.now()
  const { memory } = await Llm.inspect(model, { config })
  const time = performance.now() - start
  const llm = new Llm({ files: { model }, config })
  await llm.load()
  const words = await llm.tokenize('Once upon a time, 123 '.repeat(CONTEXT))
  const prompt = await llm.detokenize(words.slice(0, CONTEXT - 320))
  await (await llm.run(prompt, { generationParams: { predict: 32 } })).await()
  const peak = 1024 * process.resourceUsage().maxRSS - before
  console.log(JSON.stringify({ needed: memory.needed, peak, time }))
}

/** @param {string[]} files */
function estimates(files) {
  table(`Estimated memory and the measured peak, in MB, with a context of ${CONTEXT}`)
  for (const file of files) {
    const { needed, peak, time } = JSON.parse(capture(process.execPath, [__filename, file]))
    compare(path.basename(file), [[needed / 1e6], [peak / 1e6]], '0.9 to 1.1')
    row('Milliseconds to inspect it', time.toFixed(0), '', '', 'Under 1,000')
  }
}

if (require.main === module) measure(String(process.argv[2]))

module.exports = async () => {
  const { ensureShapes } = require('./lib/shapes')
  const { ensureReasoner } = require('../scripts/models/catalog')
  estimates([await ensureReasoner('smollm3'), ...Object.values(ensureShapes())])
}
