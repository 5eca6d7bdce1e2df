// Failures, as each API reports them.
import { type ErrorCode, LlmError, reasonOf } from '../core/errors'

export class HttpError extends Error {
  readonly status: number
  readonly code: string
  /** For the log, and not for the client. */
  readonly detail: string | undefined

  constructor(status: number, code: string, message: string, detail?: string) {
    super(message)
    this.status = status
    this.code = code
    this.detail = detail
  }
}

export function openAiError({ status, code, message }: HttpError): object {
  const general = status < 500 ? 'invalid_request_error' : 'server_error'
  const type = status === 429 ? 'rate_limit_error' : general
  return { error: { message, type, param: null, code } }
}

const ANTHROPIC_TYPES: Record<number, string> = {
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  503: 'overloaded_error'
}

export function anthropicError({ status, message }: HttpError): object {
  const type = ANTHROPIC_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error')
  return { type: 'error', error: { type, message } }
}

/** Clients shorten a history, or try another model, when they find these words. */
const TOO_LONG = 'The prompt is too long: it exceeds the available context size.'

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
  if (error.code === 'CONTEXT_OVERFLOW') {
    return new HttpError(400, 'context_length_exceeded', `${TOO_LONG} ${error.message}`)
  }
  if (error.code === 'MODEL_LOAD_FAILED') {
    const message = `The model does not load (${error.reason}).` // The error's own names files.
    return new HttpError(500, 'model_load_failed', message, error.message)
  }
  return new HttpError(STATUSES[error.code] ?? 500, error.code.toLowerCase(), error.message)
}
