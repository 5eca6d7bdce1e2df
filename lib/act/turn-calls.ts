// Decides which of a loop's calls are run, so that no tool acts unapproved, or twice where it must not.

import { type EarlierCalls, keyOf, NOT_RUN } from '../conversations/earlier-calls'
import { LlmError } from '../core/errors'
import { unlessAborted } from '../core/trigger'
import type { Signal, ToolCall } from '../core/types'
import { Approvals } from './approvals'
import type { LoopOptions } from './options'
import type { Steps } from './steps'
import { type Executor, execute, failedResult, type ToolResult, unknownResult } from './tools'

/**
 * Whether to run a call that equals one whose outcome is unknown.
 *
 * @inline
 */
export type RetryUnknown = boolean | ((call: ToolCall) => boolean | Promise<boolean>)

const REPEATED = 'This call was not run again, as it has already been run.'

const hasSucceeded = (result: ToolResult): boolean => !('error' in result) && !result.isPending

function repeatOf({ id, name }: ToolCall, earlier: ToolResult): ToolResult {
  const content = typeof earlier.content === 'string' ? ` Its result: ${earlier.content}` : ''
  return { id, name, content: REPEATED + content, value: earlier.value, repeats: earlier.id }
}

export class TurnCalls {
  readonly #executors: Map<unknown, Executor>
  readonly #retryUnknown: RetryUnknown
  readonly #approvals: Approvals
  readonly #steps: Steps
  /** By key: the result of the call that has succeeded, or else of the latest attempt. */
  readonly #outcomes = new Map<string, Promise<ToolResult>>()
  readonly #unknown = new Set<string>()

  constructor(executors: Map<unknown, Executor>, options: LoopOptions, steps: Steps) {
    this.#executors = executors
    this.#retryUnknown = options.retryUnknown
    this.#approvals = new Approvals(options, steps)
    this.#steps = steps
  }

  /** A history does not say whether a call has failed, so under `once` each counts as a success. */
  recall(earlier: EarlierCalls): void {
    const { unknown, ofThisTurn } = earlier
    this.#approvals.recall(earlier)
    for (const call of unknown) this.#unknown.add(keyOf(call.name, call.arguments))
    for (const { id, name, arguments: text, result = '' } of ofThisTurn) {
      const key = keyOf(name, text)
      if (this.#outcomes.has(key) || this.#unknown.has(key)) continue
      this.#outcomes.set(key, Promise.resolve({ id, name, content: result }))
    }
  }

  /** It rejects as `Approvals.check` does. Under `once`, a call waits for an equal one that is still running. */
  async run(call: ToolCall, signal: Signal): Promise<ToolResult> {
    const executor = this.#executors.get(call.name)
    const key = keyOf(call.name, call.argumentsText)
    const attempt = async (): Promise<ToolResult> =>
      (await this.#checkRetry(call, key, signal)) ??
      (await this.#approvals.check(call, executor, signal)) ??
      this.#execute(call, executor, signal)
    if (!executor?.once) return attempt()

    const earlier = this.#outcomes.get(key)
    const outcome = earlier?.then((each) => (hasSucceeded(each) ? each : attempt())) ?? attempt()
    this.#outcomes.set(key, outcome)
    const result = await outcome
    return result === (await earlier) ? repeatOf(call, result) : result
  }

  /** Undefined if the call may run, and else its result. */
  async #checkRetry(call: ToolCall, key: string, signal: Signal): Promise<ToolResult | undefined> {
    if (!this.#unknown.has(key)) return undefined
    const retry = this.#retryUnknown
    let cause: unknown
    try {
      if (
        (typeof retry === 'function' ? await unlessAborted(retry(call), signal) : retry) === true
      ) {
        this.#unknown.delete(key)
        return undefined
      }
    } catch (error) {
      cause = error
    }
    return failedResult(call, new LlmError('OUTCOME_UNKNOWN', NOT_RUN.afterUnknown, { cause }))
  }

  /** After a cancel, it does not wait for a tool that ignores its signal. */
  async #execute(
    call: ToolCall,
    executor: Executor | undefined,
    signal: Signal
  ): Promise<ToolResult> {
    const running = execute(call, executor, signal)
    const result = await unlessAborted(running, signal)
    if (!result) running.then((late) => this.#steps.recordLate(late))
    return result ?? unknownResult(call)
  }
}
