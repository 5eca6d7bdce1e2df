import type { ErrorCode } from '../protocol/events'

export type { ErrorCode }

/** Every failure of this package. After one, the model and its conversations are as they were. */
export class LlmError extends Error {
  override readonly name = 'LlmError'
  /** The kind of failure. docs/api.md explains each. */
  readonly code: ErrorCode

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options)
    this.code = code
  }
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
  return error instanceof Error ? error.message : show(error)
}
