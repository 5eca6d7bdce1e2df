import type { ActResult } from '../act/outcome'
import type * as native from '../protocol/events'

export type ErrorCode = native.ErrorCode | 'SCHEMA_MISMATCH' | 'OUTCOME_UNKNOWN' | 'NOT_APPROVED'

export type LoadFailure = native.LoadFailure | 'network' | 'disk'

/** What the model wrote against a schema, and where it went wrong. */
export interface Mismatch {
  /** The answer, or the call's arguments. */
  text: string
  /** A JSON Pointer to the wrong value, such as `/tags/0`. Empty for the whole. */
  path: string
  /** The schema's keyword, or a Standard Schema's own name for the check. */
  keyword: string
}

/** Every failure of this package. */
export class LlmError extends Error {
  override readonly name = 'LlmError'
  /** The kind of failure. docs/api.md explains each. */
  readonly code: ErrorCode
  /** With `SCHEMA_MISMATCH`: the answer, or the call's arguments. */
  declare readonly text?: string
  /** With `SCHEMA_MISMATCH`: a JSON Pointer to the wrong value. */
  declare readonly path?: string
  /** With `SCHEMA_MISMATCH`: the keyword that the value breaks. */
  declare readonly keyword?: string
  /** With `MODEL_LOAD_FAILED`: the kind of cause. */
  declare readonly reason?: LoadFailure
  /** From `act`: all that the loop had added to the history, with a result for each call. */
  declare readonly messages?: ActResult['messages']

  constructor(
    code: ErrorCode,
    message: string,
    options?: { cause?: unknown; reason?: LoadFailure | undefined }
  ) {
    super(message, options)
    this.code = code
    if (options?.reason) this.reason = options.reason
  }
}

export function mismatchError(mismatch: Mismatch, reason: string): LlmError {
  const place = mismatch.path === '' ? '' : ` at ${mismatch.path}`
  const message = `The model's JSON does not fit '${mismatch.keyword}'${place}: ${reason}`
  return Object.assign(new LlmError('SCHEMA_MISMATCH', message), mismatch)
}

/** A short, safe rendering of any value, for a message. */
export function show(value: unknown): string {
  if (typeof value === 'string') return `'${value.length > 80 ? `${value.slice(0, 80)}…` : value}'`
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value === 'function') return 'a function'
  if (Array.isArray(value)) return value.length === 0 ? 'an empty list' : 'a list'
  return typeof value === 'object' && value !== null ? 'an object' : String(value)
}

export function invalid(expected: string, name: string, value: unknown): LlmError {
  return new LlmError(
    'INVALID_ARGUMENT',
    `Expected ${expected} for ${name} but received ${show(value)}.`
  )
}

export function reasonOf(error: unknown): string {
  const { message } = Object(error) // An error of another realm is no instance of ours.
  return typeof message === 'string' ? message : show(error)
}
