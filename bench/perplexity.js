// Whether our CPU kernels change what the model predicts.
const { ensureMixture, ensureReasoner } = require('../scripts/models/catalog')
const { row, table } = require('./lib/figures')
const { reasoners } = require('./lib/models')
const { perplexities } = require('./lib/perplexity')

/** @param {string} smallModel */
module.exports = async function perplexity(smallModel) {
  table("Perplexity, beside that with ggml's kernels")
  /** @type {(work: string, both: [number, number]) => void} */
  const print = (work, [ours, theirs]) =>
    row(work, ours.toFixed(3), theirs.toFixed(3), (ours / theirs).toFixed(4), 'within 0.5%')
  for (const [type, file] of await reasoners()) {
    print(type, perplexities(file, 'f16', 32, 10_000))
    if (type === 'Q4_0') continue
    print(`${type}, in contexts of 4,096`, perplexities(file, 'f16', 256, 20_000, 4096))
  }
  for (const type of /** @type {const} */ (['Q3_K_M', 'Q5_0'])) {
    print(`Granite ${type}`, perplexities(await ensureReasoner('granite', type), 'f16', 32, 10_000))
  }
  print("Granite's experts", perplexities(await ensureMixture(), 'f16', 256))
  print('SmolLM2 Q8_0 with a q8_0 cache', perplexities(smallModel, 'q8_0', 8))
}
