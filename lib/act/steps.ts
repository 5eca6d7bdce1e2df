// A tool loop's way to its model: its runs, and the history that they share.
import { isInstruction } from '../conversations/chat'
import { type EarlierCalls, earlierCalls, type Moment } from '../conversations/earlier-calls'
import type { Hold, ToolMessage } from '../conversations/hold'
import { reasonOf } from '../core/errors'
import type { Log } from '../core/logger'
import type { AssistantMessage, ModelInfo } from '../core/types'
import { AWAITS_APPROVAL, UNKNOWN_OUTCOME } from '../options/late-results'
import type { Prompt } from '../options/prompt'
import { isTool } from '../options/prompt-size'
import type { RunOptions, Step } from '../options/run'
import type { Response } from '../response/response'
import { messagesIn } from './history'
import type { LoopOptions } from './options'
import { withoutImages } from './results'
import type { ToolResult } from './tools'

/** What a loop needs of a model, in this process or at the other end of a stream. */
export interface LoopModel {
  readonly info: Pick<ModelInfo, 'backend'> | null
  run(prompt: Prompt, options: RunOptions): Promise<Response>
  countTokens(prompt: Prompt, options?: RunOptions): Promise<number>
  hold(cacheKey: string): Promise<Hold>
}

export const messageOf = ({ id, content }: ToolResult): ToolMessage => {
  return { role: 'tool', tool_call_id: id, content }
}

export class Steps {
  readonly #model: LoopModel
  readonly #options: LoopOptions
  readonly #log: Log
  /** Undefined if the history is the app's own. */
  readonly #hold: Hold | undefined
  readonly #prompt: unknown[]
  readonly #added: unknown[] = []
  readonly #pending = new Set<string>()
  #count = 0
  /** When the loop began, but later by the time that the user has taken to decide. */
  #start = Date.now()

  constructor(
    model: LoopModel,
    prompt: unknown[],
    options: LoopOptions,
    hold: Hold | undefined,
    log: Log
  ) {
    this.#model = model
    this.#prompt = prompt
    this.#options = options
    this.#hold = hold
    this.#log = log
  }

  get backendDevice(): 'cpu' | 'gpu' {
    return (this.#model.info?.backend ?? 'cpu') === 'cpu' ? 'cpu' : 'gpu'
  }

  /** Whether the prompt has something to answer, other than the results of pending calls. */
  get hasNewMessage(): boolean {
    const messages = messagesIn(this.#prompt).filter((message) => !isInstruction(message))
    return this.#hold ? messages.length > 0 : messages.at(-1)?.role === 'user'
  }

  /** Throws what `first` would for a bad prompt or option. */
  async checkFirstRun(): Promise<void> {
    await this.#model.countTokens(this.#prompt as Prompt, this.#options.forFirstRun)
  }

  /** `results` are those of the pending calls that the loop has begun with. */
  first(results: ToolMessage[] = []): Promise<Response> {
    this.#added.push(...results)
    const prompt = this.#hold ? this.#prompt : [...this.#prompt, ...results]
    const beginsTurn = results.length === 0 || this.hasNewMessage
    return this.#run(prompt, this.#options.forFirstRun, beginsTurn)
  }

  /** Null if no step is left. */
  next(reply: AssistantMessage, results: ToolMessage[]): Promise<Response> | null {
    if (this.#count === this.#options.maxSteps) return null
    this.#added.push(reply, ...results)
    // A conversation has the history, but not the tools' transforms.
    const prompt = this.#hold ? this.#prompt.filter(isTool) : [...this.#prompt, ...this.#added]
    return this.#run(prompt, this.#options.forLaterRuns, false)
  }

  async earlierCalls(moment: Moment): Promise<EarlierCalls> {
    if (this.#hold) return this.#hold.earlierCalls(moment)
    return earlierCalls(messagesIn(this.#prompt), 'before-first-step') // The prompt has no step of this loop.
  }

  /** The wait does not count towards `max_seconds`. */
  async withClockStopped<Value>(wait: Promise<Value>): Promise<Value> {
    const stopped = Date.now()
    try {
      return await wait
    } finally {
      this.#start += Date.now() - stopped
    }
  }

  /** The result as the model can take it. */
  async usable(result: ToolResult): Promise<ToolResult> {
    const { content } = result
    if (typeof content === 'string') return result
    return this.#model.countTokens([{ role: 'user', content }]).then(
      () => result,
      (error) =>
        error.code === 'NOT_LOADED' ? result : { ...result, content: withoutImages(content, error) }
    )
  }

  /** For the calls that an earlier loop has left pending. */
  notePending(id: string): void {
    this.#pending.add(id)
  }

  /** Whether the history has the call as waiting for approval. */
  isPending(id: string): boolean {
    return this.#pending.has(id)
  }

  /**
   * Resolves once the conversation, and any file of it, has the result. To record an unknown outcome
   * for a pending call is to use up its approval.
   */
  async record(result: ToolResult, hold = this.#hold): Promise<void> {
    const wasPending = this.isPending(result.id)
    if (wasPending ? result.isPending : result.isUnknown) return
    const placeholder = wasPending ? AWAITS_APPROVAL : UNKNOWN_OUTCOME
    await hold?.record(messageOf(result), placeholder, this.#options.saveCacheToDisk)
    if (result.isPending) this.#pending.add(result.id)
    else this.#pending.delete(result.id)
  }

  /** For a tool that has ended after its loop. It never rejects. */
  async recordLate(result: ToolResult): Promise<void> {
    if (result.isUnknown) return
    try {
      if (!this.#hold) throw new Error('the loop has no cacheKey.')
      const usable = await this.usable(result)
      const hold = await this.#model.hold(this.#options.cacheKey as string)
      await this.record(usable, hold).finally(() => hold.release())
    } catch (error) {
      const call = `The call ${result.id} of ${result.name} has ended after its loop was cancelled`
      this.#log('warn', `${call}, and its result was not kept: ${reasonOf(error)}`)
    }
  }

  /** Lets others have the conversation. It never rejects. */
  async end(): Promise<void> {
    await this.#hold?.release()
  }

  #run(prompt: unknown[], options: object, isFirst: boolean): Promise<Response> {
    const step: Step = {
      isFirst,
      isLast: ++this.#count === this.#options.maxSteps,
      secondsSpent: Math.max(0, Date.now() - this.#start) / 1000,
      loop: this.#hold?.id ?? 0
    }
    return this.#model.run(prompt as Prompt, { ...options, step })
  }
}
