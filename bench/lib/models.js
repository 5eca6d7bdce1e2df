const fs = require('node:fs')
const path = require('node:path')
const { gguf } = require('@huggingface/gguf')
const Llm = require('../..')
const { cacheFolder } = require('../../scripts/lib/folders')
const { run, step } = require('../../scripts/lib/shell')

/** The path of random Q4_0 weights in the shape of Qwen3-0.6B, with Qwen's vocabulary. */
function qwenShape() {
  const file = path.join(cacheFolder(), 'qwen3-0.6b-shape-Q4_0.gguf')
  if (fs.existsSync(file)) return file
  step("Writing random weights in Qwen3-0.6B's shape")
  run(process.execPath, ['test/fixtures/write-qwen3-shape.js', file])
  return file
}

/** @param {string} realModel */
function bothModels(realModel) {
  return Object.entries({ 'Real model': realModel, 'Qwen3 shape': qwenShape() })
}

/**
 * For an f16 cache, in a model whose every layer attends to everything.
 * @param {string} file
 */
async function cacheBytesPerToken(file) {
  const metadata = Object((await gguf(file, { allowLocalFile: true })).metadata)
  const value = (/** @type {string} */ key) =>
    metadata[`${metadata['general.architecture']}.${key}`]
  const headSize =
    value('attention.key_length') ?? value('embedding_length') / value('attention.head_count')
  return 4 * value('block_count') * value('attention.head_count_kv') * headSize
}

/**
 * @param {string} file
 * @param {Llm.Config} [config]
 */
async function load(file, config) {
  const model = new Llm({ files: { model: file }, config: { device: 'cpu', ...config } })
  await model.load()
  return model
}

/**
 * A `logit_bias` that keeps the model from ending, so that each round does the same work.
 * @param {Llm} model
 * @returns {Promise<[number, false][]>}
 */
async function endless(model) {
  const ends = await model.tokenize('<|im_end|><|endoftext|>', { special: true })
  return ends.map((token) => [token, false])
}

/**
 * Reads a run's stream as an app would.
 * @param {Llm} model
 * @param {Llm.Prompt} prompt
 * @param {Llm.GenerationParams} generationParams
 * @param {Llm.RunOptions} [options]
 */
async function generate(model, prompt, generationParams, options) {
  const response = await model.run(prompt, { generationParams, ...options })
  return response.onUpdate(() => {}).result()
}

/**
 * Text of about this many tokens, which begins differently for each `salt`.
 * @param {Llm} model
 * @param {number} tokens
 * @param {string | number} salt
 */
async function filler(model, tokens, salt) {
  const sentences = Array.from(
    { length: tokens / 8 },
    (_, i) => `Note ${salt} of day ${i} is short.`
  )
  return model.detokenize((await model.tokenize(sentences.join(' '))).slice(0, tokens))
}

module.exports = { bothModels, cacheBytesPerToken, endless, filler, generate, load }
