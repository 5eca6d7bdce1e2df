import type { ActResult } from '../act/outcome'
import type * as native from '../protocol/events'

/**
 * The kind of failure that an {@link LlmError} reports. [Troubleshooting](docs/troubleshooting.md)
 * says what to do about each.
 *
 * - `INVALID_ARGUMENT`: an option or the prompt is wrong, or the chat template refuses the
 *   messages.
 * - `NOT_LOADED`: the call came before `load()` or after `unload()`.
 * - `MODEL_LOAD_FAILED`: the model could not be loaded or downloaded. The error's `reason` is a
 *   {@link LoadFailure}.
 * - `BACKEND_UNAVAILABLE`: the backend that you named has no device, or its device fails [the
 *   check](docs/backends.md#the-check). The code is also used when the package has no binary for
 *   this platform, and when an MCP server cannot list its tools.
 * - `UNSUPPORTED_KV_CACHE_TYPE`: the [type of KV
 *   cache](docs/backends.md#attention-and-the-kv-cache) cannot be used with this backend or these
 *   settings.
 * - `UNSUPPORTED`: the model cannot do what was asked. Examples are tools with a chat template that
 *   has none, an image or a sound without a projector for it, finetuning a model that cannot be
 *   trained, and BitNet on OpenCL.
 * - `INVALID_GRAMMAR`: a grammar or a schema does not compile, or no text can satisfy it.
 * - `SCHEMA_MISMATCH`: a finished answer [does not fit its
 *   schema](docs/tools.md#structured-answers), or a tool call's arguments do not fit theirs.
 * - `CONTEXT_OVERFLOW`: the prompt leaves no room for a reply.
 * - `LIMIT_EXCEEDED`: the input is past one of the {@link limits}.
 * - `OUTCOME_UNKNOWN`: a tool call was not run, because it equals a call that [was
 *   interrupted](docs/tools.md#when-a-loop-is-interrupted). This code appears only in a
 *   `tool-result` event.
 * - `NOT_APPROVED`: a tool call was not run, because it [was not approved](docs/approvals.md). This
 *   code appears only in a `tool-result` event.
 * - `RUN_BUSY`: a run with `rejectWhenBusy` would have had to wait, or a run was started during
 *   finetuning.
 * - `CANCELLED`: a load, a finetuning or a waiting run was cancelled.
 * - `CACHE_FAILED`: a conversation's file, a checkpoint or an adapter cannot be read or written.
 * - `BACKEND_FAILED`: the computation failed or memory ran out in the middle of a run, and [going
 *   on](docs/backends.md#a-lost-gpu) was not possible. The model may have been unloaded, so check
 *   its `info`.
 *
 * @category Errors and limits
 */
export type ErrorCode = native.ErrorCode | 'SCHEMA_MISMATCH' | 'OUTCOME_UNKNOWN' | 'NOT_APPROVED'

/**
 * Why a model failed to load.
 *
 * - `'not-found'`: the file does not exist, or the hub does not have the model or refuses access.
 * - `'damaged'`: the file or the download is corrupt or incomplete.
 * - `'unsupported'`: thinkcap cannot use this kind of file or model.
 * - `'out-of-memory'`: the model does not fit in memory.
 * - `'network'`: the download failed.
 * - `'disk'`: the download could not be stored.
 *
 * @category Errors and limits
 */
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

/**
 * The error that every failure of this package is reported with. Test its `code` to tell failures
 * apart.
 *
 * @category Errors and limits
 */
export class LlmError extends Error {
  /** The name of the error's class. */
  override readonly name = 'LlmError'
  /** The kind of failure. */
  readonly code: ErrorCode
  /** With `SCHEMA_MISMATCH`, the answer or the call's arguments that the model wrote. */
  declare readonly text?: string
  /** With `SCHEMA_MISMATCH`, a JSON Pointer to the wrong value, such as `/tags/0`. */
  declare readonly path?: string
  /** With `SCHEMA_MISMATCH`, the schema's keyword that the value breaks. */
  declare readonly keyword?: string
  /** With `MODEL_LOAD_FAILED`, why the load failed. */
  declare readonly reason?: LoadFailure
  /**
   * In an error from `act`, all the messages that the tool loop had added to the history. Each call
   * among them has a result.
   */
  declare readonly messages?: ActResult['messages']

  /** Makes an error, for example as a reply of a [scripted model](docs/testing.md). */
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
