// Decides which of a loop's calls are run, so that a tool does nothing twice that it must not.

import { type EarlierCalls, keyOf, NOT_RUN } from '../conversations/earlier-calls'
import { LlmError } from '../core/errors'
import type { Signal, ToolCall } from '../core/types'
import { type Executor, execute, failedResult, type ToolResult } from './tools'

/** Whether to run a call that equals one whose outcome is unknown. */
export type RetryUnknown = boolean | ((call: ToolCall) => boolean | Promise<boolean>)

const REPEATED = 'This call was not run again, as it has already been run.'

function repeatOf({ id, name }: ToolCall, earlier: ToolResult): ToolResult {
  const content = typeof earlier.content === 'string' ? ` Its result: ${earlier.content}` : ''
  return { id, name, content: REPEATED + content, value: earlier.value, repeats: earlier.id }
}

export class TurnCalls {
  readonly #executors: Map<unknown, Executor>
  readonly #retryUnknown: RetryUnknown
  /** By key: the result of the call that has succeeded, or else of the latest attempt. */
  readonly #outcomes = new Map<string, Promise<ToolResult>>()
  readonly #unknown = new Set<string>()

  constructor(executors: Map<unknown, Executor>, retryUnknown: RetryUnknown) {
    this.#executors = executors
    this.#retryUnknown = retryUnknown
  }

  /** A history does not say whether a call has failed, so under `once` each counts as a success. */
  recall({ unknown, ofThisTurn }: EarlierCalls): void {
    for (const call of unknown) this.#unknown.add(keyOf(call.name, call.arguments))
    for (const { id, name, arguments: text, result = '' } of ofThisTurn) {
      const key = keyOf(name, text)
      if (this.#outcomes.has(key) || this.#unknown.has(key)) continue
      this.#outcomes.set(key, Promise.resolve({ id, name, content: result }))
    }
  }

  /** It never rejects. Under `once`, a call waits for an equal one that is still running. */
  async run(call: ToolCall, signal: Signal): Promise<ToolResult> {
    const executor = this.#executors.get(call.name)
    const key = keyOf(call.name, call.argumentsText)
    const attempt = (): Promise<ToolResult> =>
      this.#unknown.has(key) ? this.#retry(call, key, signal) : execute(call, executor, signal)
    if (!executor?.once) return attempt()

    const earlier = this.#outcomes.get(key)
    const outcome = earlier?.then((each) => ('error' in each ? attempt() : each)) ?? attempt()
    this.#outcomes.set(key, outcome)
    const result = await outcome
    return result === (await earlier) ? repeatOf(call, result) : result
  }

  async #retry(call: ToolCall, key: string, signal: Signal): Promise<ToolResult> {
    const retry = this.#retryUnknown
    let cause: unknown
    try {
      if (typeof retry === 'function' ? (await retry(call)) === true : retry) {
        this.#unknown.delete(key)
        return execute(call, this.#executors.get(call.name), signal)
      }
    } catch (error) {
      cause = error
    }
    return failedResult(call, new LlmError('OUTCOME_UNKNOWN', NOT_RUN.afterUnknown, { cause }))
  }
}
