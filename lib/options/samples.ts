// From a microphone's samples to a WAV file, which is how a conversation keeps them.
import { invalid } from '../core/errors'
import { checkLimit } from '../core/limits'
import { integer } from './kinds'
import { readOptions } from './table'

/**
 * One channel of sound, such as a microphone gives.
 *
 * @category Prompts and runs
 */
export interface Samples {
  /** The samples, as numbers from -1 to 1, or as 16-bit integers in an `Int16Array`. */
  samples: Float32Array | Float64Array | Int16Array | readonly number[]
  /** The number of samples in a second. */
  sampleRate: number
}

const TYPES = ['Float32Array', 'Float64Array', 'Int16Array', 'Array']

// An array of another realm is no instance of ours.
const typeOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1)

const FIELDS = {
  samples: {
    kind: {
      expects: 'a Float32Array, an Int16Array or a list of numbers',
      parse: (value: unknown) =>
        TYPES.includes(typeOf(value)) ? (value as Samples['samples']) : undefined
    }
  },
  sampleRate: { kind: integer(1000, 384_000) }
}

const HEADER_BYTES = 44
const FULL_SCALE = 2 ** 15
/** A microphone may go a little past 1, which is clipped. Far more means integers. */
const LOUDEST = 4

/** A file of this many 16-bit samples, all of them silent. */
function silentWav(count: number, rate: number): Buffer {
  const file = Buffer.alloc(HEADER_BYTES + 2 * count)
  file.write('RIFF....WAVEfmt ....................data')
  const format = [16, 1 | (1 << 16), rate, 2 * rate, 2 | (16 << 16)] // PCM, one channel, 16 bits.
  for (const [index, value] of format.entries()) file.writeUInt32LE(value, 16 + 4 * index)
  file.writeUInt32LE(file.length - 8, 4)
  file.writeUInt32LE(2 * count, HEADER_BYTES - 4)
  return file
}

export function wavOf(given: object, name: string): Buffer {
  const { samples, sampleRate } = readOptions(FIELDS, given, name)
  if (samples === undefined) throw invalid(FIELDS.samples.kind.expects, `${name}.samples`, samples)
  if (sampleRate === undefined) throw invalid('a number', `${name}.sampleRate`, sampleRate)
  checkLimit('soundSeconds', Math.ceil(samples.length / sampleRate), 'seconds of sound')
  checkLimit('imageBytes', HEADER_BYTES + 2 * samples.length, 'bytes of sound, at 2 for a sample,')
  const file = silentWav(samples.length, sampleRate)
  const body = new DataView(file.buffer, file.byteOffset + HEADER_BYTES)
  const scale = typeOf(samples) === 'Int16Array' ? 1 : FULL_SCALE
  for (let index = 0; index < samples.length; index++) {
    const sample = samples[index]
    if (typeof sample !== 'number' || !(Math.abs(sample * scale) <= LOUDEST * FULL_SCALE)) {
      throw invalid('a number from -1 to 1, or an Int16Array,', `${name}.samples[${index}]`, sample)
    }
    const clipped = Math.max(-FULL_SCALE, Math.min(FULL_SCALE - 1, Math.round(sample * scale)))
    body.setInt16(2 * index, clipped, true)
  }
  return file
}
