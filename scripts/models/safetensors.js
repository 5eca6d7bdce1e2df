// Reads safetensors a few rows at a time, for rewriting as GGUF.
const fs = require('node:fs')
const { bytesOf } = require('./gguf')
const { quantizeQ8 } = require('./quantize')

/**
 * @typedef {object} Source
 * @property {string} name
 * @property {string} [dtype] Such as BF16.
 * @property {number[]} shape The length of a row first, as ggml has it.
 * @property {(rows?: number) => Iterable<Buffer>} slabs Its bytes, that many rows at a time.
 */

/**
 * @param {string} path
 * @param {number} position
 * @param {number} length
 */
function readPart(path, position, length) {
  const bytes = Buffer.alloc(length)
  const descriptor = fs.openSync(path, 'r')
  const count = fs.readSync(descriptor, bytes, { position })
  fs.closeSync(descriptor)
  if (count < length) throw new Error(`${path} is cut short`)
  return bytes
}

/**
 * @param {string} path
 * @returns {Source[]}
 */
function readSafetensors(path) {
  const headerSize = Number(readPart(path, 0, 8).readBigUInt64LE())
  const { __metadata__, ...entries } = JSON.parse(readPart(path, 8, headerSize).toString())
  return Object.entries(entries).map(([name, { dtype, shape, data_offsets: offsets }]) => {
    const width = Number(/\d+/.exec(dtype)) / 8
    function* slabs(rows = 1024) {
      const size = width * rows * shape.at(-1)
      for (let at = offsets[0]; at < offsets[1]; at += size) {
        yield readPart(path, 8 + headerSize + at, Math.min(size, offsets[1] - at))
      }
    }
    return { name, dtype, shape: shape.toReversed(), slabs }
  })
}

/**
 * A bfloat16 is the upper half of a float32.
 * @param {Buffer} bytes
 */
function widen(bytes) {
  const bits = new Uint32Array(bytes.length / 2)
  for (let i = 0; i < bits.length; i++) bits[i] = bytes.readUInt16LE(2 * i) << 16
  return new Float32Array(bits.buffer)
}

/** @satisfies {Record<string, (bytes: Buffer) => Uint8Array>} */
const ENCODERS = {
  bf16: (bytes) => bytes,
  f32: (bytes) => bytesOf(widen(bytes)),
  q8_0: (bytes) => quantizeQ8(widen(bytes))
}

/**
 * Norms, biases, routers and an image's embeddings become f32.
 * @param {Source} source In bfloat16, with its GGUF name.
 * @param {'q8_0' | 'bf16'} matrixType
 * @returns {import('./gguf').Tensor}
 */
function tensorOf({ name, shape, slabs }, matrixType = 'q8_0') {
  const isMatrix = [2, 3].includes(shape.length) && !/^v\.position_embd|ffn_gate_inp/.test(name)
  const type = isMatrix ? matrixType : 'f32'
  function* data() {
    for (const slab of slabs()) yield ENCODERS[type](slab)
  }
  return { name, shape, type, data }
}

/**
 * @param {Record<string, string>} names From the parts of a name that Transformers uses.
 * @param {string} original Without the prefix of its part of the model.
 * @param {string} block What a layer's names begin with.
 */
function renamed(names, original, block) {
  const [, layer, part = '', kind] = /^(?:.*layers\.(\d+)\.)?(.+)\.(\w+)$/.exec(original) ?? []
  if (!names[part]) throw new Error(`Unexpected tensor ${original}`)
  return `${layer ? `${block}.${layer}.` : ''}${names[part]}.${kind}`
}

module.exports = { readSafetensors, renamed, tensorOf }
