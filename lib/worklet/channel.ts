// The two ends' messages, as JSON over bare-rpc. Neither end needs native code for this.
import { type ErrorCode, LlmError, type Mismatch, reasonOf } from '../core/errors'
import { isObject } from '../core/json'
import type { EmbedderInfo, ModelInfo, Stats } from '../core/types'
import type { Update } from '../native/messages'
import type { DownloadProgress } from '../options/hub'
import { asJsonSchema, isStandard } from '../schema/standard'

/** A stream of bytes in both directions, such as a stream of Node or Bare, or a worklet's IPC. */
export interface Duplex {
  /** Adds a listener for one of the stream's events. */
  on(event: string, listener: (...values: never[]) => void): unknown
  /** Sends bytes to the other end. */
  write(data: Uint8Array): unknown
  /** Closes the stream. */
  destroy(): unknown
}

export interface Failure extends Partial<Mismatch> {
  code: ErrorCode
  message: string
}

/** From the client. `id` names it in later calls and in notices. */
export interface Call {
  id: number
  method: string
  args: unknown[]
}

export interface Answer {
  value?: unknown
  failure?: Failure
  info: ModelInfo | EmbedderInfo | null
}

/** What `run` answers. A batch has `ids`. */
export interface Started {
  ids?: string[] | undefined
  warnings: string[][]
  logprobs?: boolean[]
}

/** From the server, about a call's load, or about its run number `run`. */
export interface Notice {
  call: number
  progress?: number
  download?: DownloadProgress
  run?: number
  update?: Update
  /** With the first text of an answer that has a schema: see `Checks`. The client makes its own `object` events. */
  begunAnswer?: string | undefined
  stats?: Stats | null
  /** With the stats: the answer, parsed and checked. */
  object?: unknown
  failure?: Failure
}

interface Incoming {
  command: number
  data: Uint8Array
  reply?(data: string): void
}
interface Rpc {
  event(command: number): { send(data: string): void }
  request(command: number): { send(data: string): void; reply(): Promise<Uint8Array> }
}

const RPC = require('bare-rpc') as new (stream: Duplex, take: (each: Incoming) => unknown) => Rpc
const bytes = require('b4a') as {
  from(text: string, encoding: 'base64'): Uint8Array
  toString(data: Uint8Array, encoding?: 'base64'): string
}

const COMMAND = 1

// JSON would turn NaN into null, which is an option left out, and a Map or a Set into {}.
const TAG = '\0thinkcap'

/** Vectors and sounds. One crosses with its type's index in this list. */
const NUMBER_ARRAYS = [Float32Array, Float64Array, Int16Array]

function encode(message: unknown): string {
  return JSON.stringify(message, function (this: Record<string, unknown>, key, value: unknown) {
    const given = this[key] // Before a Buffer's toJSON.
    if (isStandard(given)) return asJsonSchema(given, key)
    const original = given instanceof ArrayBuffer ? new Uint8Array(given) : given
    if (original instanceof Uint8Array)
      return { [TAG]: ['bytes', bytes.toString(original, 'base64')] }
    const kind = NUMBER_ARRAYS.findIndex((type) => original instanceof type)
    if (kind >= 0) {
      const { buffer, byteOffset, byteLength } = original as ArrayBufferView
      return {
        [TAG]: [kind, bytes.toString(new Uint8Array(buffer, byteOffset, byteLength), 'base64')]
      }
    }
    if (value instanceof Map) return { [TAG]: ['map', [...value]] }
    if (value instanceof Set) return { [TAG]: ['set', [...value]] }
    if (typeof value === 'bigint') return { [TAG]: ['bigint', String(value)] }
    const isLost = typeof value === 'number' && !Number.isFinite(value)
    return isLost ? { [TAG]: ['number', String(value)] } : value
  })
}

function decode<Message>(data: Uint8Array): Message {
  return JSON.parse(bytes.toString(data), (_, value: unknown) => {
    if (!isObject(value) || !Array.isArray(value[TAG])) return value
    const [kind, sent] = value[TAG]
    const Numbers = typeof kind === 'number' && NUMBER_ARRAYS[kind]
    if (Numbers) return new Numbers(new Uint8Array(bytes.from(sent, 'base64')).buffer)
    if (kind === 'map') return new Map(sent)
    if (kind === 'set') return new Set(sent)
    if (kind === 'bigint') return BigInt(sent)
    return kind === 'bytes' ? bytes.from(sent, 'base64') : Number(sent)
  })
}

export function failureOf(error: unknown): Failure {
  if (!(error instanceof LlmError)) return { code: 'BACKEND_FAILED', message: reasonOf(error) }
  const { name, ...fields } = error
  return { ...fields, message: error.message }
}

export function errorOf({ code, message, ...mismatch }: Failure): LlmError {
  return Object.assign(new LlmError(code, message), mismatch)
}

export function dropped(): LlmError {
  return new LlmError('BACKEND_FAILED', 'The stream to the model has closed. Connect again.')
}

export class Channel<Received> {
  /** Resolves when the stream has ended, however that came. */
  readonly closed: Promise<void>
  readonly #rpc: Rpc
  #isClosed = false

  constructor(stream: Duplex, take: (message: Received) => unknown) {
    if (typeof stream?.on !== 'function' || typeof stream.write !== 'function') {
      throw new LlmError('INVALID_ARGUMENT', 'Expected a duplex stream.')
    }
    this.closed = new Promise((resolve) => {
      const close = (): void => {
        this.#isClosed = true
        stream.destroy() // bare-rpc ends its requests only on 'close'.
        resolve()
      }
      for (const event of ['end', 'close', 'error']) stream.on(event, close)
    })
    if ((stream as { destroyed?: boolean }).destroyed) {
      this.#isClosed = true
      this.closed = Promise.resolve()
    }
    this.#rpc = new RPC(stream, async (incoming) => {
      try {
        const answer = await take(decode(incoming.data))
        if (!this.#isClosed) incoming.reply?.(encode(answer))
      } catch {
        stream.destroy() // The other end sent something invalid, on which bare-rpc would throw.
      }
    })
  }

  tell(notice: Notice): void {
    if (!this.#isClosed) this.#rpc.event(COMMAND).send(encode(notice))
  }

  async ask(call: Call): Promise<Answer> {
    let text: string
    try {
      text = encode(call)
    } catch (error) {
      if (error instanceof LlmError) throw error
      throw new LlmError('INVALID_ARGUMENT', `Expected plain data: ${reasonOf(error)}`)
    }
    if (this.#isClosed) throw dropped()
    try {
      const request = this.#rpc.request(COMMAND)
      request.send(text)
      return decode(await request.reply())
    } catch {
      throw dropped()
    }
  }
}
