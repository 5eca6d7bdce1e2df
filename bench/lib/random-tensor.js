// Random weights that keep a model's activations near 1, so that no step is slowed by denormals.
const { createCipheriv, createHash } = require('node:crypto')
const { sizeOf } = require('../../scripts/models/gguf')
const { toHalf } = require('../../scripts/models/quantize')

/** @typedef {Exclude<import('../../scripts/models/gguf').TensorType, 'f16' | 'i32'>} TensorType */
/** @typedef {(block: Buffer, at: number) => void} Scaler */

/**
 * A type whose blocks have float16 scales. Each gets a random sign, which centres the weights.
 * @param {number} bytes Of a block.
 * @param {number} spread The standard deviation of random weights under scales of 1.
 * @param {number[]} [offsets] Of the scales.
 * @returns {[number, (deviation: number) => Scaler]}
 */
function scaled(bytes, spread, offsets = [0]) {
  const scalerFor = (/** @type {number} */ deviation) => {
    const half = toHalf(deviation / spread)
    return /** @type {Scaler} */ (
      (block, at) => {
        for (const offset of offsets) {
          block.writeUInt16LE(half | (block.readUInt16LE(at + offset) & 0x8000), at + offset)
        }
      }
    )
  }
  return [bytes, scalerFor]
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
  q1_0: scaled(18, 1),
  q2_0: scaled(18, 1.2),
  q4_0: scaled(18, 5),
  q4_1: scaled(20, 9, [0, 2]),
  q5_0: scaled(22, 9),
  q5_1: scaled(24, 18, [0, 2]),
  q8_0: scaled(34, 74),
  q2_K: scaled(84, 19, [80, 82]),
  q3_K: scaled(110, 43, [108]),
  q4_K: scaled(144, 320, [0, 2]),
  q5_K: scaled(176, 660, [0, 2]),
  q6_K: scaled(210, 1400, [208]),
  iq1_s: scaled(50, 7),
  iq2_xxs: scaled(66, 55),
  iq2_s: scaled(82, 55),
  iq3_xxs: scaled(98, 150),
  iq3_s: scaled(110, 150),
  iq4_nl: scaled(18, 67),
  iq4_xs: scaled(136, 1200),
  tq2_0: scaled(66, 1.2, [64]),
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
