import type { EarlierCalls } from '../conversations/earlier-calls'
import type { ToolMessage } from '../conversations/hold'
import { LlmError, reasonOf } from '../core/errors'
import type { Log } from '../core/logger'
import { onAbort, Trigger } from '../core/trigger'
import type { Result, RunEvent, Signal, Stats, ToolCall } from '../core/types'
import { BaseResponse } from '../response/base-response'
import type { Response } from '../response/response'
import { asToolCall } from './history'
import { type ActResult, joinedSteps, totalStats } from './outcome'
import type { Resumption } from './resuming'
import { messageOf, type Steps } from './steps'
import { pendingResult, type ToolResult, unknownResult } from './tools'
import type { TurnCalls } from './turn-calls'

/**
 * One piece of a tool loop's output. It is any {@link RunEvent}, or has one of these types:
 *
 * - `'step'`: a run of the model begins. `index` is the run's place in the result's `steps`.
 * - `'tool-result'`: a tool call has ended, and the event is its {@link ToolResult}.
 *
 * @category Tools
 */
export type ActEvent<Written = unknown> =
  RunEvent<Written> | { type: 'step'; index: number } | ({ type: 'tool-result' } & ToolResult)

/** @internal */
export interface Loop {
  start: { firstRun: Response } | Resumption
  steps: Steps
  calls: TurnCalls
  signal: Signal
}

const INTERRUPTED =
  "An earlier call of a tool was interrupted, and its outcome is unknown: see the result's unknownCalls. It is not run again unless retryUnknown allows it."

/** @internal */
export function withMessages(cause: unknown, messages: ActResult['messages']): LlmError {
  const error =
    cause instanceof LlmError ? cause : new LlmError('BACKEND_FAILED', reasonOf(cause), { cause })
  return Object.assign(error, { messages })
}

function newController(): { signal: Signal; abort(): void } {
  if (typeof AbortController === 'function') return new AbortController()
  const signal = new Trigger()
  return { signal, abort: () => signal.abort() }
}

/**
 * The output of a [tool loop](docs/tools.md#the-tool-loop). It is read like a {@link Response}, and
 * spans all runs of the model and the tools between them.
 *
 * @category Tools
 */
export class ActResponse<Output = unknown, Written = unknown> extends BaseResponse<
  string,
  ActEvent<Written>,
  string[],
  ActResult<Output>
> {
  /** The warnings so far. At the end, the list is the same as `result().warnings`. */
  readonly warnings: string[]
  readonly #controller = newController()
  readonly #steps: Result[] = []
  readonly #messages: ActResult['messages'] = []
  readonly #log: Log
  #unknownCalls: ToolCall[] = []
  #pending: ToolCall[] = []
  #current: Response | undefined
  #finishesReasoning = false
  #stats: Stats | null = null

  /** @internal */
  constructor(loop: Loop, log: Log) {
    super(log)
    this.#log = log
    this.#current = 'firstRun' in loop.start ? loop.start.firstRun : undefined
    this.warnings = [...(this.#current?.warnings ?? [])]
    const unfollow = onAbort(loop.signal, () => void this.cancel())
    if (loop.signal.aborted) this.cancel()
    const end = async (error: LlmError | null): Promise<void> => {
      await loop.steps.end()
      unfollow()
      this.end(error)
    }
    this.#loop(loop).then(
      () => end(null),
      (cause) => end(withMessages(cause, [...this.#messages]))
    )
  }

  /** The stats of the whole loop. They are null until the loop has ended without an error. */
  get stats(): Stats | null {
    return this.#stats
  }

  /**
   * Cancels the loop, and aborts the `signal` of each running tool. The promise resolves when the
   * loop has ended, and does not wait for a tool that ignores its signal.
   */
  async cancel(): Promise<void> {
    if (this.chunks.error !== undefined) return
    this.#controller.abort()
    await Promise.all([this.#current?.cancel(), this.ended()])
  }

  /** Ends the model's current thought, and skips the thoughts of the later steps. */
  async finishReasoning(): Promise<void> {
    this.#finishesReasoning = true
    await this.#current?.finishReasoning()
  }

  get #isCancelled(): boolean {
    return this.#controller.signal.aborted
  }

  async #loop(loop: Loop): Promise<void> {
    const { start, steps } = loop
    let step = await ('firstRun' in start
      ? this.#begin(start.firstRun, loop)
      : this.#resume(start, loop))
    while (step !== null && step.toolCalls.length > 0) {
      const { message, toolCalls } = step
      const results = await this.#execute(toolCalls, loop)
      step =
        this.#pending.length > 0 ? null : await this.#answer(() => steps.next(message, results))
    }
    const stats = totalStats(this.#steps, steps.backendDevice)
    const isCut = this.#isCancelled && step?.stats.stopReason !== 'eos'
    this.#stats = isCut ? { ...stats, stopReason: 'cancelled' } : stats
  }

  async #begin(firstRun: Response, { steps, calls }: Loop): Promise<Result> {
    const first = await this.#follow(firstRun)
    if (first.stats.generatedTokens === 0) return first
    const earlier = await steps.earlierCalls('after-first-step').catch((error) => {
      this.#messages.push(...first.toolCalls.map((call) => messageOf(unknownResult(call))))
      throw error
    })
    this.#recall(earlier, calls)
    return first
  }

  /** A new message is answered in any case. The calls that are still undecided are then never run. */
  async #resume({ pending, earlier }: Resumption, loop: Loop): Promise<Result | null> {
    this.#recall(earlier, loop.calls)
    const results = await this.#execute(pending, loop)
    if (this.#pending.length > 0 && (this.#isCancelled || !loop.steps.hasNewMessage)) return null
    this.#pending = []
    return this.#answer(() => loop.steps.first(results))
  }

  #recall(earlier: EarlierCalls, calls: TurnCalls): void {
    calls.recall(earlier)
    this.#unknownCalls = earlier.unknown.map(asToolCall)
    if (!earlier.wasInterrupted) return
    this.warnings.push(INTERRUPTED)
    this.#log('warn', INTERRUPTED)
  }

  /** Null if the loop ends instead. */
  async #answer(startRun: () => Promise<Response> | null): Promise<Result | null> {
    try {
      const response = this.#isCancelled ? null : await startRun()
      return response && (await this.#follow(response))
    } catch (error) {
      if (!this.#isCancelled && Object(error).code !== 'CANCELLED') throw error
      this.#controller.abort()
      return null
    }
  }

  async #follow(response: Response): Promise<Result> {
    this.#current = response
    if (this.#isCancelled) response.cancel()
    if (this.#finishesReasoning) response.finishReasoning()
    this.typedEvents.push({ type: 'step', index: this.#steps.length })
    response.onUpdate((chunk) => this.chunks.push(chunk))
    response.onEvent((event) => this.typedEvents.push(event as RunEvent<Written>))
    const step = await response.result()
    if (step.stats.stopReason === 'cancelled') this.#controller.abort()
    this.#steps.push(step)
    if (step.stats.generatedTokens > 0) this.#messages.push(step.message)
    this.warnings.push(...step.warnings.filter((each) => !this.warnings.includes(each)))
    return step
  }

  /** All at once. Each call gets a result, which is kept before the app hears of it. */
  async #execute(calls: ToolCall[], loop: Loop): Promise<ToolMessage[]> {
    const failures: unknown[] = []
    const results = await Promise.all(
      calls.map(async (call) => {
        const outcome = await loop.calls.run(call, this.#controller.signal).catch((error) => {
          failures.push(error)
          return pendingResult(call)
        })
        const result = await loop.steps.usable(outcome)
        await loop.steps.record(result).then(
          () => result.isPending || this.typedEvents.push({ type: 'tool-result', ...result }),
          (error) => failures.push(error)
        )
        return result
      })
    )
    const messages = results.map(messageOf)
    this.#messages.push(...messages)
    this.#pending = calls.filter((_, index) => results[index]?.isPending)
    if (failures.length > 0) throw failures[0]
    return messages
  }

  protected output(): string[] {
    return [...this.chunks.items]
  }

  protected outcome(): ActResult<Output> {
    return {
      ...(joinedSteps(this.#steps) as Result<Output>),
      stats: this.#stats as Stats,
      warnings: this.warnings,
      messages: [...this.#messages],
      steps: [...this.#steps],
      pending: this.#pending,
      unknownCalls: this.#unknownCalls
    }
  }

  protected wasCancelled(): boolean {
    return this.#stats?.stopReason === 'cancelled'
  }
}
