const { gguf } = require('@huggingface/gguf')
const Llm = require('../..')
const { ensureReasoner } = require('../../scripts/models/catalog')

/** For comparing with llama-bench, which has no markup. */
const BARE = { chat_template: '{{ messages[-1].content }}' }

/** The reasoning models' files, each with a label. The first is the one that most figures are for. */
async function reasoners() {
  return Object.entries({
    Q4_K_M: await ensureReasoner('smollm3', 'Q4_K_M'),
    Q4_0: await ensureReasoner('smollm3', 'Q4_0'),
    'Granite Q4_K_M': await ensureReasoner('granite', 'Q4_K_M')
  })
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
 * Without speculation unless told, as it would learn a text that each round repeats.
 * @param {string} file
 * @param {Llm.Config} [config]
 */
async function load(file, config) {
  const model = new Llm({
    files: { model: file },
    config: { device: 'cpu', speculative: 'off', ...config }
  })
  await model.load()
  return model
}

/**
 * A `logit_bias` that keeps the model from ending, so that each round does the same work.
 * @param {Llm} model
 * @returns {Promise<[number, false][]>}
 */
async function endless(model) {
  const names = ['<|im_end|>', '<|endoftext|>', '<|end_of_text|>']
  const spellings = await Promise.all(names.map((name) => model.tokenize(name, { special: true })))
  const ends = spellings.filter((tokens) => tokens.length === 1).flat()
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

module.exports = { BARE, cacheBytesPerToken, endless, filler, generate, load, reasoners }
