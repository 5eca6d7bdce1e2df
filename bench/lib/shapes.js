// Models of real size with random weights. Speed and memory depend on a model's shape alone.
const { createHash } = require('node:crypto')
const fs = require('node:fs')
const path = require('node:path')
const { cacheFolder } = require('../../scripts/lib/folders')
const { bytesOf, sizeOf, writeGguf } = require('../../scripts/models/gguf')
const { describe } = require('../../test/fixtures/architectures')
const { vocabulary } = require('../../test/fixtures/vocabulary')

const SHAPES = {
  'smollm3-3b': {
    architecture: 'smollm3',
    size: {
      layers: 36,
      width: 2048,
      hidden: 11008,
      heads: 16,
      kvHeads: 4,
      headSize: 128,
      vocabulary: 128256,
      context: 65536,
      isTied: true
    }
  }
}

const Q4_0_BLOCK_BYTES = 18
const SCALE = 0x1c00 // 1/256 as a float16, which keeps activations near 1.

/**
 * @param {string} name
 * @param {number[]} shape
 * @returns {import('../../scripts/models/gguf').Tensor}
 */
function randomTensor(name, shape) {
  if (shape.length === 1) {
    return { name, shape, type: 'f32', data: () => bytesOf(new Float32Array(shape[0]).fill(1)) }
  }
  const data = () => {
    const outputLength = sizeOf({ shape, type: 'q4_0' })
    const bytes = createHash('shake128', { outputLength }).update(name).digest()
    for (let at = 0; at < bytes.length; at += Q4_0_BLOCK_BYTES) {
      bytes.writeUInt16LE(SCALE | (bytes.readUInt16LE(at) & 0x8000), at)
    }
    return bytes
  }
  return { name, shape, type: 'q4_0', data }
}

/**
 * Writes the file unless it is in the cache, and returns its path.
 * @param {keyof typeof SHAPES} name
 */
function ensureShape(name) {
  const file = path.join(cacheFolder(), `shape-${name}.gguf`)
  if (fs.existsSync(file)) return file
  const { architecture, size } = SHAPES[name]
  const { metadata, shapes } = describe(architecture, size)
  const tokenizer = vocabulary().metadata
  const pad = (/** @type {string} */ key, /** @type {(id: number) => unknown} */ filler) => {
    const list = Object(tokenizer)[key][1]
    while (list.length < size.vocabulary) list.push(filler(list.length))
  }
  pad('tokenizer.ggml.tokens', (id) => `w${id}`)
  pad('tokenizer.ggml.token_type', () => 1)
  const tensors = Object.entries(shapes).map(([each, shape]) => randomTensor(each, shape))
  fs.mkdirSync(cacheFolder(), { recursive: true })
  writeGguf(file, Object({ ...metadata, ...tokenizer }), tensors)
  return file
}

module.exports = { ensureShape }
