// Models of real size with random weights. Speed and memory depend on a model's shape alone.
const fs = require('node:fs')
const path = require('node:path')
const { gguf } = require('@huggingface/gguf')
const { cacheFolder } = require('../../scripts/lib/folders')
const { writeGguf } = require('../../scripts/models/gguf')
const { describe } = require('../../test/fixtures/architectures')
const { vocabulary } = require('../../test/fixtures/vocabulary')
const { randomTensor } = require('./random-tensor')

/** @typedef {import('./random-tensor').TensorType} TensorType */
/**
 * @typedef {object} Shape
 * @property {string} architecture
 * @property {{ vocabulary: number } & Record<string, number | number[] | boolean>} size
 * @property {TensorType} type Of most matrices.
 * @property {[RegExp, TensorType][]} [others]
 */

const TIED = { isTied: true, context: 65536 }
const LFM2 = { ...TIED, width: 2048, heads: 32, kvHeads: 8, headSize: 64, vocabulary: 65536 }
/** @type {[RegExp, TensorType]} */
const Q6_EMBEDDINGS = [/^token_embd/, 'q6_K']

/** @type {Shape} */
const QWEN = {
  architecture: 'qwen35',
  size: {
    ...{ ...TIED, layers: 24, width: 1024, hidden: 3584, vocabulary: 248320 },
    ...{ heads: 8, kvHeads: 2, headSize: 256, interval: 4, stateHeads: 16, stateSize: 128 }
  },
  type: 'q4_K',
  others: [Q6_EMBEDDINGS]
}

/** @satisfies {Record<string, Shape>} */
const SHAPES = {
  'smollm3-3b': {
    architecture: 'smollm3',
    size: {
      ...TIED,
      layers: 36,
      width: 2048,
      hidden: 11008,
      heads: 16,
      kvHeads: 4,
      headSize: 128,
      vocabulary: 128256
    },
    type: 'q4_0'
  },
  'qwen3.5-0.8b': QWEN,
  'qwen3.5-0.8b-mtp': { ...QWEN, size: { ...QWEN.size, layers: 25, hasHead: true } },
  'lfm2.5-1.2b': {
    architecture: 'lfm2',
    size: { ...LFM2, layers: 16, hidden: 8192, attending: [2, 5, 8, 10, 12, 14] },
    type: 'q4_K',
    others: [Q6_EMBEDDINGS]
  },
  'gemma4-e2b': {
    architecture: 'gemma4',
    size: {
      ...{ ...TIED, layers: 35, width: 1536, hidden: 6144, vocabulary: 262144, tableWidth: 256 },
      ...{ heads: 8, kvHeads: 1, headSize: 512, windowHeadSize: 256, window: 512, sharing: 20 },
      attending: [4, 9, 14, 19, 24, 29, 34]
    },
    type: 'q4_0',
    others: [Q6_EMBEDDINGS, [/per_layer_model_proj/, 'bf16']]
  },
  // The first 8 of its 24 layers.
  'lfm2-8b-a1b': {
    architecture: 'lfm2moe',
    size: {
      ...{ ...LFM2, layers: 8, hidden: 7168, attending: [2, 6] },
      ...{ denseLayers: 2, experts: 32, expertsUsed: 4, expertHidden: 1792 }
    },
    type: 'q4_K',
    others: [Q6_EMBEDDINGS]
  },
  // The first 3 of its 24 layers.
  'gpt-oss-20b': {
    architecture: 'gpt-oss',
    size: {
      ...{ layers: 3, width: 2880, hidden: 2880, vocabulary: 201088, context: 65536 },
      ...{ heads: 64, kvHeads: 8, headSize: 64, window: 128 },
      ...{ experts: 32, expertsUsed: 4, expertHidden: 2880 }
    },
    type: 'q8_0',
    others: [[/_exps/, 'mxfp4']]
  }
}

/** @param {number} size */
function paddedTokenizer(size) {
  const tokenizer = vocabulary().metadata
  const pad = (/** @type {string} */ key, /** @type {(id: number) => unknown} */ filler) => {
    const list = Object(tokenizer)[key][1]
    while (list.length < size) list.push(filler(list.length))
  }
  pad('tokenizer.ggml.tokens', (id) => `w${id}`)
  pad('tokenizer.ggml.token_type', () => 1)
  return tokenizer
}

/**
 * Writes the file unless it is in the cache, and returns its path.
 * @param {string} name
 * @param {Shape} [shape]
 */
function ensureShape(name, shape = Object(SHAPES)[name]) {
  const file = path.join(cacheFolder(), `shape-${name}.gguf`)
  if (fs.existsSync(file)) return file
  const { architecture, size, type, others = [] } = shape
  const { metadata, shapes } = describe(architecture, size)
  const tensors = Object.entries(shapes).map(([each, sizes]) => {
    const isPlain = sizes.length === 1 || /bias$|conv(1d)?\.weight|ffn_gate_inp/.test(each)
    const own = others.find(([pattern]) => pattern.test(each))?.[1] ?? type
    return randomTensor(each, sizes, isPlain ? 'f32' : own)
  })
  fs.mkdirSync(cacheFolder(), { recursive: true })
  writeGguf(file, Object({ ...metadata, ...paddedTokenizer(size.vocabulary) }), tensors)
  return file
}

/**
 * A smaller SmolLM3 whose matrices all have one type. Q4_K gets the mix of a Q4_K_M file.
 * @param {TensorType} type
 * @param {Record<string, number>} size What differs from SmolLM3's.
 */
function ensureTyped(type, size) {
  const whole = SHAPES['smollm3-3b']
  const finer = /^token_embd|[13579]\.(attn_v|ffn_down)/
  return ensureShape([type, ...Object.values(size)].join('-'), {
    ...{ ...whole, type, size: { ...whole.size, ...size } },
    others: type === 'q4_K' ? [[finer, 'q6_K']] : []
  })
}

/** By name: the files of the models that cannot be had with their trained weights. */
function ensureShapes() {
  const names = /** @type {(keyof typeof SHAPES)[]} */ (Object.keys(SHAPES))
  const others = names.filter((name) => name !== 'smollm3-3b' && !name.endsWith('-mtp'))
  return Object.fromEntries(others.map((name) => [name, ensureShape(name)]))
}

/**
 * The bytes of weights that generating one token reads.
 * @param {string} file
 */
async function bytesForAToken(file) {
  const { metadata, tensorInfos, tensorDataOffset } = await gguf(file, { allowLocalFile: true })
  const end = fs.statSync(file).size - Number(tensorDataOffset)
  const value = (/** @type {string} */ key) =>
    Object(metadata)[`${metadata['general.architecture']}.${key}`]
  const isTied = tensorInfos.every(({ name }) => name !== 'output.weight')
  return tensorInfos.reduce((sum, { name, offset }, index) => {
    const bytes = Number(tensorInfos[index + 1]?.offset ?? end) - Number(offset)
    const isTable =
      name.startsWith('per_layer_token') || (name.startsWith('token_embd.') && !isTied)
    const share = name.includes('_exps') ? value('expert_used_count') / value('expert_count') : 1
    return sum + (isTable ? 0 : share * bytes)
  }, 0)
}

/**
 * A token for each letter. They vary, so that the tokens go to different experts.
 * @param {number} length
 * @param {number} salt
 */
const letters = (length, salt) =>
  Array.from({ length }, (_, i) => String.fromCharCode(40 + ((salt + i * i + 7 * i) % 83))).join('')

module.exports = { bytesForAToken, ensureShape, ensureShapes, ensureTyped, letters }
