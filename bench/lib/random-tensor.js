// Random weights that keep a model's activations near 1, so that no step is slowed by denormals.
const { createCipheriv, createHash } = require('node:crypto')
const { sizeOf } = require('../../scripts/models/gguf')
const { toHalf } = require('../../scripts/models/quantize')

/** @typedef {Exclude<import('../../scripts/models/gguf').TensorType, 'f16' | 'i32'>} TensorType */
/** @typedef {(block: Buffer, at: number) => void} Scaler */

/**
 * A float16 scale of random sign, which centres the weights.
 * @param {number} offset
 * @param {number} scale
 * @returns {Scaler}
 */
function halfAt(offset, scale) {
  const half = toHalf(scale)
  return (block, at) =>
    block.writeUInt16LE(half | (block.readUInt16LE(at + offset) & 0x8000), at + offset)
}

/**
 * For each type: its block's bytes, and how to give random bytes a standard deviation.
 * @type {Record<TensorType, [number, (deviation: number) => Scaler]>}
 */
const BLOCKS = {
  f32: [
    4,
    (deviation) => (block, at) => block.writeFloatLE((deviation * block.readInt8(at)) / 74, at)
  ],
  bf16: [
    2,
    (deviation) => {
      const exponent = 127 + Math.floor(Math.log2(deviation))
      return (block, at) =>
        block.writeUInt16LE((block.readUInt16LE(at) & 0x807f) | (exponent << 7), at)
    }
  ],
  q4_0: [18, (deviation) => halfAt(0, deviation / 5)],
  q8_0: [34, (deviation) => halfAt(0, deviation / 74)],
  q6_K: [210, (deviation) => halfAt(208, deviation / 1400)],
  q4_K: [
    144,
    (deviation) => {
      const scales = toHalf(deviation / 260) + 0x10000 * toHalf((7.5 * deviation) / 260)
      return (block, at) => block.writeUInt32LE(scales, at)
    }
  ],
  mxfp4: [
    17,
    (deviation) => {
      const exponent = 128 + Math.round(Math.log2(deviation / 6))
      return (block, at) => block.writeUInt8(exponent, at)
    }
  ]
}

/**
 * @param {string} name
 * @param {number[]} shape
 * @param {TensorType} type
 * @returns {import('../../scripts/models/gguf').Tensor}
 */
function randomTensor(name, shape, type) {
  const size = sizeOf({ shape, type })
  const constant = name.endsWith('.bias') ? 0 : name.endsWith('ssm_a') ? -0.1 : 1
  function* data() {
    if (shape.length === 1 || constant === 0) {
      yield Buffer.from(new Float32Array(size / 4).fill(constant).buffer)
      return
    }
    const key = createHash('md5').update(name).digest()
    const noise = createCipheriv('aes-128-ctr', key, key)
    const [blockBytes, scalerFor] = BLOCKS[type]
    const scale = scalerFor(Number(shape[0]) ** -0.5)
    for (let left = size; left > 0; left -= blockBytes << 14) {
      const part = noise.update(Buffer.alloc(Math.min(left, blockBytes << 14)))
      for (let at = 0; at < part.length; at += blockBytes) scale(part, at)
      yield part
    }
  }
  return { name, shape, type, data }
}

module.exports = { randomTensor }
