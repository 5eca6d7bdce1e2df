import { LlmError, reasonOf } from '../core/errors'
import type { Log } from '../core/logger'
import { onAbort, Trigger } from '../core/trigger'
import type { AssistantMessage, Result, RunEvent, Signal, Stats, ToolCall } from '../core/types'
import { BaseResponse } from '../response/base-response'
import type { Response } from '../response/response'
import { cancelledCall, failedResult, type ToolResult } from './tools'
import type { TurnCalls } from './turn-calls'

export type ActEvent = RunEvent | ({ type: 'tool-result' } & ToolResult)

export interface ToolMessage {
  role: 'tool'
  tool_call_id: string
  content: ToolResult['content']
}

/** The text, object and message of the last step, with the reasoning, calls and counts of all. */
export interface ActResult<Output = unknown> extends Result<Output> {
  /** All that the loop has added to the history. */
  messages: (AssistantMessage | ToolMessage)[]
  /** Each run's own result. */
  steps: Result[]
}

/** @internal How the loop goes on from its first step. */
export interface Steps {
  first: Response
  calls: TurnCalls
  signal: Signal | undefined
  /** Null if no step is left. */
  next(reply: AssistantMessage, results: ToolMessage[]): Promise<Response> | null
  /** For results that no step has taken, as the loop has ended before. */
  keep(results: ToolMessage[]): Promise<void>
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
export class ActResponse<Output = unknown> extends BaseResponse<
  string,
  ActEvent,
  string[],
  ActResult<Output>
> {
  /** The same as `result().warnings`, as far as they are known. */
  readonly warnings: string[]
  readonly #controller = newController()
  readonly #steps: Result[] = []
  readonly #messages: ActResult['messages'] = []
  #current: Response
  #finishesReasoning = false
  #stats: Stats | null = null

  /** @internal */
  constructor(steps: Steps, log: Log) {
    super(log)
    this.#current = steps.first
    this.warnings = [...steps.first.warnings]
    const unfollow = onAbort(steps.signal, () => void this.cancel())
    if (steps.signal?.aborted) this.cancel()
    const end = (error: LlmError | null): void => {
      unfollow()
      this.end(error)
    }
    this.#loop(steps).then(
      () => end(null),
      (cause) =>
        end(
          cause instanceof LlmError
            ? cause
            : new LlmError('BACKEND_FAILED', reasonOf(cause), { cause })
        )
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

  async #loop(steps: Steps): Promise<void> {
    let step: Result | null = await this.#follow(steps.first)
    while (step !== null && step.toolCalls.length > 0) {
      const results = await this.#execute(step.toolCalls, steps)
      this.#messages.push(...results)
      step = await this.#answer(step.message, results, steps)
    }
    const isCut = this.#isCancelled && step?.stats.stopReason !== 'eos'
    this.#stats = statsOf(this.#steps, isCut)
  }

  /** Null if the loop ends instead. */
  async #answer(
    reply: AssistantMessage,
    results: ToolMessage[],
    steps: Steps
  ): Promise<Result | null> {
    let step: Result | null = null
    try {
      const response = this.#isCancelled ? null : await steps.next(reply, results)
      step = response && (await this.#follow(response))
    } catch (error) {
      if (!this.#isCancelled && Object(error).code !== 'CANCELLED') throw error
      this.#controller.abort()
    }
    if (!step?.stats.generatedTokens) await steps.keep(results)
    return step
  }

  async #follow(response: Response): Promise<Result> {
    this.#current = response
    if (this.#isCancelled) response.cancel()
    if (this.#finishesReasoning) response.finishReasoning()
    response.onUpdate((chunk) => this.chunks.push(chunk))
    response.onEvent((event) => this.typedEvents.push(event))
    const step = await response.result()
    if (step.stats.stopReason === 'cancelled') this.#controller.abort()
    this.#steps.push(step)
    if (step.stats.generatedTokens > 0) this.#messages.push(step.message)
    this.warnings.push(...step.warnings.filter((each) => !this.warnings.includes(each)))
    return step
  }

  /** All at once. Each call gets a result, so that the history stays one that a model can take. */
  async #execute(calls: ToolCall[], steps: Steps): Promise<ToolMessage[]> {
    const { signal } = this.#controller
    const resultOf = (call: ToolCall): Promise<ToolResult> =>
      new Promise((resolve) => {
        const unfollow = onAbort(signal, () => resolve(failedResult(call, cancelledCall())))
        steps.calls.run(call, signal).then(resolve).finally(unfollow)
      })
    return Promise.all(
      calls.map(async (call): Promise<ToolMessage> => {
        const result = await resultOf(call)
        this.typedEvents.push({ type: 'tool-result', ...result })
        return { role: 'tool', tool_call_id: call.id, content: result.content }
      })
    )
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
      steps: [...steps]
    }
  }

  protected wasCancelled(): boolean {
    return this.#stats?.stopReason === 'cancelled'
  }
}
