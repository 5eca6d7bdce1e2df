// Writes GGUF files. It runs on Bare too, where the tests make their models.
const fs = require('fs')

const ALIGNMENT = 32

/** @typedef {'u16' | 'u32' | 'u64' | 'i32' | 'f32' | 'bool' | 'string'} ValueType */
/** @typedef {number | boolean | string} Scalar */
/** @typedef {Record<string, [ValueType, Scalar | Scalar[]]>} Metadata */
/** @typedef {keyof typeof TENSOR_TYPES} TensorType */
/**
 * @typedef {object} Tensor
 * @property {string} name
 * @property {number[]} shape The length of a row first, as ggml has it.
 * @property {TensorType} type
 * @property {() => Uint8Array | Iterable<Uint8Array>} data Called once, when it is to be written.
 *   A large tensor comes in parts, so that little is in memory at a time.
 */

const VALUE_TYPES = { u16: 2, u32: 4, i32: 5, f32: 6, bool: 7, string: 8, list: 9, u64: 10 }
const TENSOR_TYPES = {
  f32: { id: 0, bytesPerWeight: 4 },
  i32: { id: 26, bytesPerWeight: 4 },
  f16: { id: 1, bytesPerWeight: 2 },
  q4_0: { id: 2, bytesPerWeight: 18 / 32 },
  q4_1: { id: 3, bytesPerWeight: 20 / 32 },
  q5_0: { id: 6, bytesPerWeight: 22 / 32 },
  q5_1: { id: 7, bytesPerWeight: 24 / 32 },
  q8_0: { id: 8, bytesPerWeight: 34 / 32 },
  q2_K: { id: 10, bytesPerWeight: 84 / 256 },
  q3_K: { id: 11, bytesPerWeight: 110 / 256 },
  q4_K: { id: 12, bytesPerWeight: 144 / 256 },
  q5_K: { id: 13, bytesPerWeight: 176 / 256 },
  q6_K: { id: 14, bytesPerWeight: 210 / 256 },
  iq2_xxs: { id: 16, bytesPerWeight: 66 / 256 },
  iq3_xxs: { id: 18, bytesPerWeight: 98 / 256 },
  iq1_s: { id: 19, bytesPerWeight: 50 / 256 },
  iq4_nl: { id: 20, bytesPerWeight: 18 / 32 },
  iq3_s: { id: 21, bytesPerWeight: 110 / 256 },
  iq2_s: { id: 22, bytesPerWeight: 82 / 256 },
  iq4_xs: { id: 23, bytesPerWeight: 136 / 256 },
  tq2_0: { id: 35, bytesPerWeight: 66 / 256 },
  mxfp4: { id: 39, bytesPerWeight: 17 / 32 },
  q1_0: { id: 41, bytesPerWeight: 18 / 128 },
  q2_0: { id: 42, bytesPerWeight: 18 / 64 },
  bf16: { id: 30, bytesPerWeight: 2 }
}

/** @param {{ buffer: ArrayBufferLike }} array */
const bytesOf = (array) => Buffer.from(array.buffer)
/** @param {number} value */
const u32 = (value) => bytesOf(Uint32Array.of(value))
/** @param {number} value */
const u64 = (value) => bytesOf(BigUint64Array.of(BigInt(value)))
/** @param {number} size */
const padding = (size) => (ALIGNMENT - (size % ALIGNMENT)) % ALIGNMENT

/**
 * @param {ValueType} type
 * @param {Scalar} value
 */
function scalar(type, value) {
  if (type === 'string') {
    const text = Buffer.from(String(value))
    return Buffer.concat([u64(text.length), text])
  }
  if (type === 'u64') return u64(Number(value))
  const Type = {
    u16: Uint16Array,
    u32: Uint32Array,
    i32: Int32Array,
    f32: Float32Array,
    bool: Uint8Array
  }[type]
  return bytesOf(Type.of(Number(value)))
}

/** @param {Pick<Tensor, 'shape' | 'type'>} tensor */
function sizeOf({ shape, type }) {
  return shape.reduce((a, b) => a * b) * TENSOR_TYPES[type].bytesPerWeight
}

/**
 * @param {Metadata} metadata
 * @param {Tensor[]} tensors
 */
function headerOf(metadata, tensors) {
  /** @type {Buffer[]} */
  const parts = [
    Buffer.from('GGUF'),
    u32(3),
    u64(tensors.length),
    u64(Object.keys(metadata).length)
  ]
  for (const [key, [type, value]] of Object.entries(metadata)) {
    parts.push(scalar('string', key))
    if (Array.isArray(value)) {
      parts.push(u32(VALUE_TYPES.list), u32(VALUE_TYPES[type]), u64(value.length))
      for (const item of value) parts.push(scalar(type, item))
    } else {
      parts.push(u32(VALUE_TYPES[type]), scalar(type, value))
    }
  }
  let offset = 0
  for (const tensor of tensors) {
    parts.push(scalar('string', tensor.name), u32(tensor.shape.length), ...tensor.shape.map(u64))
    parts.push(u32(TENSOR_TYPES[tensor.type].id), u64(offset))
    offset += sizeOf(tensor) + padding(sizeOf(tensor))
  }
  return Buffer.concat(parts)
}

/**
 * The file appears under its name only once it is whole.
 * @param {string} file
 * @param {Metadata} metadata
 * @param {Tensor[]} tensors
 */
function writeGguf(file, metadata, tensors) {
  const partial = `${file}.${Math.random().toString(36).slice(2)}.partial`
  const descriptor = fs.openSync(partial, 'w')
  let size = 0
  /** @param {Uint8Array} bytes */
  const append = (bytes) => {
    for (let at = 0; at < bytes.length; )
      at += fs.writeSync(descriptor, bytes, at, bytes.length - at)
    size += bytes.length
  }
  /** @param {Uint8Array | Iterable<Uint8Array>} data */
  const write = (data) => {
    for (const part of data instanceof Uint8Array ? [data] : data) append(part)
    append(Buffer.alloc(padding(size)))
  }
  try {
    write(headerOf(metadata, tensors))
    for (const tensor of tensors) write(tensor.data())
  } catch (error) {
    fs.unlinkSync(partial)
    throw error
  } finally {
    fs.closeSync(descriptor)
  }
  fs.renameSync(partial, file)
}

module.exports = { bytesOf, sizeOf, writeGguf }
