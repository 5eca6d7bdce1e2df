// Rewrites a BERT embedding model or cross-encoder as a GGUF in float32. Unlike llama.cpp's own
// converter, it keeps a cross-encoder's pooler, which the scores need.
const fs = require('node:fs')
const { writeGguf } = require('./gguf')
const { readSafetensors } = require('./safetensors')

/** @type {Record<string, string>} */
const NAMES = {
  'embeddings.word_embeddings': 'token_embd',
  'embeddings.position_embeddings': 'position_embd',
  'embeddings.token_type_embeddings': 'token_types',
  'embeddings.LayerNorm': 'token_embd_norm',
  'attention.self.query': 'attn_q',
  'attention.self.key': 'attn_k',
  'attention.self.value': 'attn_v',
  'attention.output.dense': 'attn_output',
  'attention.output.LayerNorm': 'attn_output_norm',
  'intermediate.dense': 'ffn_up',
  'output.dense': 'ffn_down',
  'output.LayerNorm': 'layer_output_norm',
  'pooler.dense': 'cls',
  classifier: 'cls.output'
}

const POOLING = { mean: 1, rank: 4 }

/**
 * @param {string} file
 * @param {boolean} isReranker
 * @returns {import('./gguf').Tensor[]}
 */
function tensorsOf(file, isReranker) {
  return readSafetensors(file).flatMap(({ name, dtype, shape, slabs }) => {
    const [, layer, part = '', kind] =
      /^(?:bert\.)?(?:encoder\.layer\.(\d+)\.)?(.+)\.(\w+)$/.exec(name) ?? []
    if (kind === 'position_ids' || (part === 'pooler.dense' && !isReranker)) return []
    if (!NAMES[part] || dtype !== 'F32') throw new Error(`Unexpected tensor ${name} of ${dtype}`)
    return {
      name: `${layer ? `blk.${layer}.` : ''}${NAMES[part]}.${kind}`,
      shape,
      type: 'f32',
      data: slabs
    }
  })
}

/**
 * WordPiece marks the pieces that go on a word, and llama.cpp those that begin one.
 * @param {string} file
 * @returns {import('./gguf').Metadata}
 */
function tokenizerOf(file) {
  const { model, added_tokens: added } = JSON.parse(fs.readFileSync(file, 'utf8'))
  const special = new Set(added.map((/** @type {{ content: string }} */ each) => each.content))
  /** @type {string[]} */
  const pieces = []
  for (const [piece, id] of Object.entries(model.vocab)) pieces[id] = piece
  const tokens = pieces.map((piece) =>
    special.has(piece) ? piece : `\u2581${piece}`.replace(/^\u2581##/, '')
  )
  return {
    'tokenizer.ggml.model': ['string', 'bert'],
    'tokenizer.ggml.tokens': ['string', tokens],
    'tokenizer.ggml.token_type': ['i32', pieces.map((piece) => (special.has(piece) ? 3 : 1))],
    'tokenizer.ggml.token_type_count': ['u32', 2],
    'tokenizer.ggml.bos_token_id': ['u32', model.vocab['[CLS]']],
    'tokenizer.ggml.seperator_token_id': ['u32', model.vocab['[SEP]']], // llama.cpp's spelling.
    'tokenizer.ggml.unknown_token_id': ['u32', model.vocab['[UNK]']]
  }
}

/**
 * @param {import('./convert').Files} files
 * @param {string} target
 */
function convertBert(files, target) {
  const config = JSON.parse(fs.readFileSync(String(files['config.json']), 'utf8'))
  const isReranker = config.architectures.includes('BertForSequenceClassification')
  /** @type {import('./gguf').Metadata} */
  const metadata = {
    'general.architecture': ['string', 'bert'],
    'general.file_type': ['u32', 0],
    'bert.block_count': ['u32', config.num_hidden_layers],
    'bert.context_length': ['u32', config.max_position_embeddings],
    'bert.embedding_length': ['u32', config.hidden_size],
    'bert.feed_forward_length': ['u32', config.intermediate_size],
    'bert.attention.head_count': ['u32', config.num_attention_heads],
    'bert.attention.layer_norm_epsilon': ['f32', config.layer_norm_eps],
    'bert.attention.causal': ['bool', false],
    'bert.pooling_type': ['u32', isReranker ? POOLING.rank : POOLING.mean],
    ...tokenizerOf(String(files['tokenizer.json']))
  }
  writeGguf(target, metadata, tensorsOf(String(files['model.safetensors']), isReranker))
}

module.exports = { convertBert }
