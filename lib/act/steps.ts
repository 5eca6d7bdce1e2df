// A tool loop's way to its model: its runs, and the history that they share.
import { type EarlierCalls, earlierCalls } from '../conversations/earlier-calls'
import type { Hold, ToolMessage } from '../conversations/hold'
import { reasonOf } from '../core/errors'
import { isObject } from '../core/json'
import type { Log } from '../core/logger'
import type { AssistantMessage } from '../core/types'
import { type Prompt, readPrompt } from '../options/prompt'
import { isTool } from '../options/prompt-size'
import type { RunOptions, Step } from '../options/run'
import type { Response } from '../response/response'
import type { LoopOptions } from './options'
import { withoutImages } from './results'
import type { ToolResult } from './tools'

/** What a loop needs of a model, in this process or at the other end of a stream. */
export interface LoopModel {
  run(prompt: Prompt, options: RunOptions): Promise<Response>
  countTokens(prompt: Prompt): Promise<number>
  hold(cacheKey: string): Promise<Hold>
}

export const messageOf = ({ id, content }: ToolResult): ToolMessage => {
  return { role: 'tool', tool_call_id: id, content }
}

/** For a history of the app's own, which a run has accepted. Only its text is read. */
function earlierCallsInPrompt(items: unknown[]): EarlierCalls {
  const messages = items
    .filter(isObject)
    .filter((item) => !isTool(item))
    .map(({ type, role = 'user', content, ...fields }) => {
      return { ...fields, role, content: typeof content === 'string' ? content : '' }
    })
  return earlierCalls([...readPrompt(messages).messages, { role: 'assistant', content: '' }])
}

export class Steps {
  readonly #model: LoopModel
  readonly #options: LoopOptions
  readonly #log: Log
  /** Undefined if the history is the app's own. */
  readonly #hold: Hold | undefined
  readonly #prompt: unknown[]
  readonly #added: unknown[] = []
  #count = 0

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

  first(): Promise<Response> {
    return this.#run(this.#prompt, this.#options.forFirstRun)
  }

  /** Null if no step is left. */
  next(reply: AssistantMessage, results: ToolMessage[]): Promise<Response> | null {
    if (this.#count === this.#options.maxSteps) return null
    this.#added.push(reply, ...results)
    // A conversation has the history, but not the tools' transforms.
    const prompt = this.#hold ? this.#prompt.filter(isTool) : [...this.#prompt, ...this.#added]
    return this.#run(prompt, this.#options.forLaterRuns)
  }

  /** Ask after the first step. */
  async earlierCalls(): Promise<EarlierCalls> {
    return this.#hold?.earlierCalls() ?? earlierCallsInPrompt(this.#prompt)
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

  /** Resolves once the conversation, and any file of it, has the result. */
  async record(result: ToolResult, hold = this.#hold): Promise<void> {
    if (!result.isUnknown) await hold?.record(messageOf(result), this.#options.saveCacheToDisk)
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

  #run(prompt: unknown[], options: object): Promise<Response> {
    const step: Step = {
      isFirst: ++this.#count === 1,
      isLast: this.#count === this.#options.maxSteps,
      loop: this.#hold?.id ?? 0
    }
    return this.#model.run(prompt as Prompt, { ...options, step })
  }
}
