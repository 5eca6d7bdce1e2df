// Failures, as OpenAI's API reports them.
import { type ErrorCode, LlmError, reasonOf } from '../core/errors'

export class HttpError extends Error {
  readonly status: number
  readonly code: string

  constructor(status: number, code: string, message: string) {
    super(message)
    this.status = status
    this.code = code
  }

  /** The body of the reply. */
  toJSON(): object {
    const general = this.status < 500 ? 'invalid_request_error' : 'server_error'
    const type = this.status === 429 ? 'rate_limit_error' : general
    return { error: { message: this.message, type, param: null, code: this.code } }
  }
}

const STATUSES: Partial<Record<ErrorCode, number>> = {
  INVALID_ARGUMENT: 400,
  INVALID_GRAMMAR: 400,
  UNSUPPORTED: 400,
  CONTEXT_OVERFLOW: 400,
  LIMIT_EXCEEDED: 400,
  RUN_BUSY: 429,
  NOT_LOADED: 503,
  CANCELLED: 503
}

export function httpErrorOf(error: unknown): HttpError {
  if (error instanceof HttpError) return error
  if (!(error instanceof LlmError)) return new HttpError(500, 'internal_error', reasonOf(error))
  const code =
    error.code === 'CONTEXT_OVERFLOW' ? 'context_length_exceeded' : error.code.toLowerCase()
  return new HttpError(STATUSES[error.code] ?? 500, code, error.message)
}
