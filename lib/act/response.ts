import type { ToolMessage } from '../conversations/hold'
import { LlmError, reasonOf } from '../core/errors'
import { parseWithBigInts } from '../core/exact-json'
import type { Log } from '../core/logger'
import { onAbort, Trigger } from '../core/trigger'
import type { AssistantMessage, Result, RunEvent, Signal, Stats, ToolCall } from '../core/types'
import { BaseResponse } from '../response/base-response'
import type { Response } from '../response/response'
import { messageOf, type Steps } from './steps'
import { type ToolResult, unknownResult } from './tools'
import type { TurnCalls } from './turn-calls'

export type ActEvent<Written = unknown> =
  | RunEvent<Written>
  /** A run begins. `index` is its place in the result's `steps`. */
  | { type: 'step'; index: number }
  | ({ type: 'tool-result' } & ToolResult)

/** The text, object and message of the last step, with the reasoning, calls and counts of all. */
export interface ActResult<Output = unknown> extends Result<Output> {
  /** All that the loop has added to the history. */
  messages: (AssistantMessage | ToolMessage)[]
  /** Each run's own result. */
  steps: Result[]
  /** The calls of earlier loops that were interrupted, and may or may not have taken effect. */
  unknownCalls: ToolCall[]
}

/** @internal */
export interface Loop {
  first: Response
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

const COUNTS = [
  'promptTokens',
  'cachedPromptTokens',
  'generatedTokens',
  'reasoningTokens',
  'trialTokens',
  'draftTokens',
  'acceptedDraftTokens',
  'contextSlides',
  'visionEncodeMs'
] as const

function statsOf(steps: Result[], isCancelled: boolean): Stats {
  const all = steps.map(({ stats }) => stats)
  const total = { ...(all.at(-1) as Stats), TTFT: all[0]?.TTFT ?? 0 }
  for (const key of COUNTS) total[key] = all.reduce((sum, each) => sum + each[key], 0)
  return isCancelled ? { ...total, stopReason: 'cancelled' } : total
}

function newController(): { signal: Signal; abort(): void } {
  if (typeof AbortController === 'function') return new AbortController()
  const signal = new Trigger()
  return { signal, abort: () => signal.abort() }
}

/** The runs of one tool loop, and the tools between them. */
export class ActResponse<Output = unknown, Written = unknown> extends BaseResponse<
  string,
  ActEvent<Written>,
  string[],
  ActResult<Output>
> {
  /** The same as `result().warnings`, as far as they are known. */
  readonly warnings: string[]
  readonly #controller = newController()
  readonly #steps: Result[] = []
  readonly #messages: ActResult['messages'] = []
  readonly #log: Log
  #unknownCalls: ToolCall[] = []
  #current: Response
  #finishesReasoning = false
  #stats: Stats | null = null

  /** @internal */
  constructor(loop: Loop, log: Log) {
    super(log)
    this.#log = log
    this.#current = loop.first
    this.warnings = [...loop.first.warnings]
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

  /** Null until the loop has ended without an error. */
  get stats(): Stats | null {
    return this.#stats
  }

  /** It does not wait for tools that ignore their signal. */
  async cancel(): Promise<void> {
    if (this.chunks.error !== undefined) return
    this.#controller.abort()
    await Promise.all([this.#current.cancel(), this.ended()])
  }

  /** For the later steps too. */
  finishReasoning(): Promise<void> {
    this.#finishesReasoning = true
    return this.#current.finishReasoning()
  }

  get #isCancelled(): boolean {
    return this.#controller.signal.aborted
  }

  async #loop(loop: Loop): Promise<void> {
    let step: Result | null = await this.#follow(loop.first)
    if (step.stats.generatedTokens > 0) await this.#recall(step, loop)
    while (step !== null && step.toolCalls.length > 0) {
      step = await this.#answer(step.message, await this.#execute(step.toolCalls, loop), loop.steps)
    }
    const isCut = this.#isCancelled && step?.stats.stopReason !== 'eos'
    this.#stats = statsOf(this.#steps, isCut)
  }

  async #recall(first: Result, { steps, calls }: Loop): Promise<void> {
    const earlier = await steps.earlierCalls().catch((error) => {
      this.#messages.push(...first.toolCalls.map((call) => messageOf(unknownResult(call))))
      throw error
    })
    calls.recall(earlier)
    this.#unknownCalls = earlier.unknown.map(({ id, name, arguments: argumentsText }) => {
      const values = parseWithBigInts(argumentsText) as ToolCall['arguments']
      return { id, name, arguments: values, argumentsText }
    })
    if (!earlier.wasInterrupted) return
    this.warnings.push(INTERRUPTED)
    this.#log('warn', INTERRUPTED)
  }

  /** Null if the loop ends instead. */
  async #answer(
    reply: AssistantMessage,
    results: ToolMessage[],
    steps: Steps
  ): Promise<Result | null> {
    try {
      const response = this.#isCancelled ? null : await steps.next(reply, results)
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
        const result = await loop.steps.usable(await this.#outcomeOf(call, loop))
        await loop.steps.record(result).then(
          () => this.typedEvents.push({ type: 'tool-result', ...result }),
          (error) => failures.push(error)
        )
        return messageOf(result)
      })
    )
    this.#messages.push(...results)
    if (failures.length > 0) throw failures[0]
    return results
  }

  /** After a cancel, a tool has one more turn of the event loop to end in. */
  async #outcomeOf(call: ToolCall, { steps, calls }: Loop): Promise<ToolResult> {
    const { signal } = this.#controller
    let unfollow = (): void => {}
    const givenUp = new Promise<undefined>((resolve) => {
      unfollow = onAbort(signal, () => setTimeout(() => resolve(undefined), 0))
    })
    const running = calls.run(call, signal)
    const result = await Promise.race([running, givenUp])
    unfollow()
    if (!result) running.then((late) => steps.recordLate(late))
    return result ?? unknownResult(call)
  }

  protected output(): string[] {
    return [...this.chunks.items]
  }

  protected outcome(): ActResult<Output> {
    const steps = this.#steps
    return {
      ...(steps.at(-1) as Result<Output>),
      reasoning: steps.flatMap(({ reasoning }) => reasoning || []).join('\n\n'),
      toolCalls: steps.flatMap(({ toolCalls }) => toolCalls),
      stats: this.#stats as Stats,
      warnings: this.warnings,
      messages: [...this.#messages],
      steps: [...steps],
      unknownCalls: this.#unknownCalls
    }
  }

  protected wasCancelled(): boolean {
    return this.#stats?.stopReason === 'cancelled'
  }
}
