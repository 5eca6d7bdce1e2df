// Rewrites a model with Llama's layers as a GGUF, with the tensors that llama.cpp's own converter
// writes: SmolLM2, SmolLM3, Granite and its mixture of experts, or the language model of SmolVLM.
const fs = require('node:fs')
const { writeGguf } = require('./gguf')
const { readSafetensors, renamed, tensorOf } = require('./safetensors')

/** @typedef {Record<string, string>} Files The paths of a repository's files, by name. */
/** @typedef {import('./gguf').Metadata} Metadata */

/**
 * By architecture: llama.cpp's name for the pre-tokenizer, and the type of the matrices.
 * @type {Record<string, { preTokenizer: string, type: 'q8_0' | 'bf16', fileType: number }>}
 */
const FAMILIES = {
  llama: { preTokenizer: 'smollm', type: 'q8_0', fileType: 7 },
  smollm3: { preTokenizer: 'smaug-bpe', type: 'bf16', fileType: 32 },
  granite: { preTokenizer: 'gpt-2', type: 'bf16', fileType: 32 },
  granitemoe: { preTokenizer: 'gpt-2', type: 'bf16', fileType: 32 }
}

/** Granite's scale factors: their keys in config.json, and in a GGUF. */
const SCALES = {
  attention_multiplier: 'attention.scale',
  embedding_multiplier: 'embedding_scale',
  residual_multiplier: 'residual_scale',
  logits_scaling: 'logit_scale'
}

/** @type {Record<string, string>} */
const NAMES = {
  embed_tokens: 'token_embd',
  norm: 'output_norm',
  lm_head: 'output',
  input_layernorm: 'attn_norm',
  post_attention_layernorm: 'ffn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
  'block_sparse_moe.router.layer': 'ffn_gate_inp',
  'block_sparse_moe.input_linear': 'ffn_gate_up_exps',
  'block_sparse_moe.output_linear': 'ffn_down_exps'
}

/**
 * Transformers rotates a head's row i with row i + half; llama.cpp rotates neighbours.
 * @param {import('./safetensors').Source} source
 * @param {number} headSize
 */
function* interleavedHeads(source, headSize) {
  for (const head of source.slabs(headSize)) {
    const rowSize = head.length / headSize
    const rows = Array.from({ length: headSize }, (_, row) => {
      const from = (row >> 1) + (row % 2) * (headSize / 2)
      return head.subarray(from * rowSize, (from + 1) * rowSize)
    })
    yield Buffer.concat(rows)
  }
}

/**
 * Transformers has each expert's gate and up matrices in one.
 * @param {import('./safetensors').Source} source With its GGUF name.
 */
function gatesAndUps({ name, shape: [width = 0, rows = 0, experts = 0], slabs }) {
  return ['gate', 'up'].map((part, half) => ({
    name: name.replace('gate_up', part),
    shape: [width, rows / 2, experts],
    slabs: () => [...slabs(rows / 2)].filter((_, index) => index % 2 === half)
  }))
}

/**
 * @param {Files} files
 * @param {number} headSize
 * @param {'q8_0' | 'bf16'} type
 */
function tensorsOf(files, headSize, type) {
  const sources = Object.entries(files)
    .flatMap(([name, path]) => (name.endsWith('.safetensors') ? readSafetensors(path) : []))
    .filter(({ name }) => !/vision_model|connector/.test(name))
  return sources.flatMap((source) => {
    const name = renamed(NAMES, source.name.replace(/^model\.(text_model\.)?/, ''), 'blk')
    const slabs = /attn_[qk]\./.test(name) ? () => interleavedHeads(source, headSize) : source.slabs
    const named = { name, shape: source.shape, slabs }
    const parts = name.includes('gate_up') ? gatesAndUps(named) : [named]
    return parts.map((part) => tensorOf(part, type))
  })
}

/** @param {string | undefined} file */
const readJson = (file) => (file ? JSON.parse(fs.readFileSync(file, 'utf8')) : {})

/**
 * @param {Files} files
 * @returns {Metadata}
 */
function tokenizerOf(files) {
  const tokenizer = readJson(files['tokenizer.json'])
  const chat = readJson(files['tokenizer_config.json'])
  /** @type {string[]} */
  const tokens = []
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) tokens[id] = token
  const types = tokens.map(() => 1)
  for (const { id, content, special } of tokenizer.added_tokens) {
    tokens[id] = content
    types[id] = special ? 3 : 4
  }
  /** @type {(string | string[])[]} */
  const merges = tokenizer.model.merges
  const templateFile = files['chat_template.jinja']
  const template = templateFile ? fs.readFileSync(templateFile, 'utf8') : chat.chat_template
  return {
    'tokenizer.ggml.model': ['string', 'gpt2'],
    'tokenizer.ggml.tokens': ['string', tokens],
    'tokenizer.ggml.token_type': ['i32', types],
    'tokenizer.ggml.merges': ['string', merges.map((merge) => [merge].flat().join(' '))],
    'tokenizer.ggml.eos_token_id': ['u32', tokens.indexOf(chat.eos_token)],
    'tokenizer.ggml.add_bos_token': ['bool', false],
    'tokenizer.chat_template': ['string', template]
  }
}

/**
 * The sampling that the model's makers recommend.
 * @param {Files} files
 * @returns {Metadata}
 */
function samplingOf(files) {
  const { temperature, top_p } = readJson(files['generation_config.json'])
  return {
    ...(temperature !== undefined && { 'general.sampling.temp': ['f32', temperature] }),
    ...(top_p !== undefined && { 'general.sampling.top_p': ['f32', top_p] })
  }
}

/**
 * The reasoning models stay in bfloat16, for llama.cpp's quantizer to read. The small models become Q8_0.
 * @param {Files} files
 * @param {string} target
 */
function convertLlama(files, target) {
  const whole = readJson(files['config.json'])
  const config = whole.text_config ?? whole
  const architecture = config.model_type
  const family = FAMILIES[architecture]
  if (!family) throw new Error(`Unexpected architecture ${architecture}`)
  const { preTokenizer, type, fileType } = family
  const headSize = config.hidden_size / config.num_attention_heads

  /** @type {Metadata} */
  const metadata = {
    'general.architecture': ['string', architecture],
    'general.file_type': ['u32', fileType],
    ...samplingOf(files),
    [`${architecture}.block_count`]: ['u32', config.num_hidden_layers],
    [`${architecture}.context_length`]: ['u32', config.max_position_embeddings],
    [`${architecture}.embedding_length`]: ['u32', config.hidden_size],
    [`${architecture}.feed_forward_length`]: ['u32', config.intermediate_size],
    [`${architecture}.attention.head_count`]: ['u32', config.num_attention_heads],
    [`${architecture}.attention.head_count_kv`]: ['u32', config.num_key_value_heads],
    [`${architecture}.attention.layer_norm_rms_epsilon`]: ['f32', config.rms_norm_eps],
    [`${architecture}.rope.freq_base`]: ['f32', config.rope_theta],
    [`${architecture}.rope.dimension_count`]: ['u32', headSize],
    'tokenizer.ggml.pre': ['string', preTokenizer],
    'tokenizer.ggml.bos_token_id': ['u32', config.bos_token_id],
    ...tokenizerOf(files)
  }
  if (config.num_local_experts) {
    metadata[`${architecture}.expert_count`] = ['u32', config.num_local_experts]
    metadata[`${architecture}.expert_used_count`] = ['u32', config.num_experts_per_tok]
  }
  for (const [name, key] of Object.entries(SCALES)) {
    if (name in config) metadata[`${architecture}.${key}`] = ['f32', config[name]]
  }
  writeGguf(target, metadata, tensorsOf(files, headSize, type))
}

module.exports = { convertLlama }
