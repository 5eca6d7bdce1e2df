// Whether our CPU kernels change what the model predicts.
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
  }
  print('SmolLM2 Q8_0 with a q8_0 cache', perplexities(smallModel, 'q8_0', 8))
}
