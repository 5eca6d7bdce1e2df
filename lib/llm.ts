import { invalid, LlmError } from './core/errors'
import { checkLimit } from './core/limits'
import { type Log, logTo } from './core/logger'
import type { Device, ModelInfo } from './core/types'
import type { FinetuneHandle } from './finetune/handle'
import { type FinetuneOptions, planFinetune } from './finetune/options'
import { Lifecycle } from './lifecycle'
import { loadLlm } from './loading'
import { binding } from './native/binding'
import { boolean, integer, path } from './options/kinds'
import {
  type LlmOptions,
  type LoadOptions,
  type ModelSettings,
  readModelOptions
} from './options/model'
import type { Prompt, Tool } from './options/prompt'
import {
  type BatchItem,
  type CompleteOptions,
  isBatch,
  type Model,
  type PromptOptions,
  planBatch,
  planCompletion,
  planRun,
  type RunOptions,
  type RunOptionsWith
} from './options/run'
import { promptOf, type SavedMessage } from './options/saved-messages'
import { readOptions } from './options/table'
import { BatchResponse } from './response/batch-response'
import type { Response } from './response/response'
import { RunQueue } from './run-queue'
import type { OutputOf } from './schema/standard'

function checkedKey(cacheKey: string): string {
  if (!path.parse(cacheKey, 'cacheKey')) throw invalid(path.expects, 'cacheKey', cacheKey)
  return cacheKey
}

/** A language model on this device. */
export class Llm {
  readonly #settings: ModelSettings
  readonly #log: Log
  readonly #lifecycle: Lifecycle<RunQueue>
  #templateNames: string[] | undefined

  /** Checks the options, and touches no file until `load()`. */
  constructor(options: LlmOptions) {
    this.#settings = readModelOptions(options)
    this.#log = logTo(this.#settings.logger)
    this.#lifecycle = new Lifecycle(this.#log, async (engine, loadOptions) => {
      const { info, templateNames } = await loadLlm(engine, this.#settings, loadOptions, this.#log)
      this.#templateNames = templateNames
      return new RunQueue(engine, info, this.#log)
    })
  }

  /** Every usable device, the CPU last. */
  static devices(): Device[] {
    const devices = JSON.parse(binding().devices())
    if (Array.isArray(devices)) return devices
    throw new LlmError('BACKEND_UNAVAILABLE', devices)
  }

  /** What was resolved at load. Null while the model is not loaded. */
  get info(): ModelInfo | null {
    return this.#lifecycle.current?.info ?? null
  }

  /** Does nothing more if the model is loaded, or is being loaded. */
  load(options?: LoadOptions): Promise<void> {
    return this.#lifecycle.load(options)
  }

  /** Cancels the load or the runs, waits for conversations to be saved, and frees the memory. */
  unload(): Promise<void> {
    return this.#lifecycle.unload()
  }

  /** Resolves as soon as the run is queued. What goes wrong after that, the response reports. */
  run<Schema>(prompt: Prompt, options?: RunOptionsWith<Schema>): Promise<Response<OutputOf<Schema>>>
  run(batch: readonly BatchItem[], options?: RunOptions): Promise<BatchResponse>
  async run(input: unknown, options?: RunOptions): Promise<Response | BatchResponse> {
    if (!isBatch(input)) {
      const plan = planRun(this.#model(), input, options)
      this.#loaded().check([plan])
      return this.#loaded().start(plan)
    }
    const plans = planBatch(this.#model(), input, options)
    const runs = this.#loaded()
    runs.check([...plans.values()])
    const responses = new Map([...plans].map(([id, plan]) => [id, runs.start(plan)]))
    return new BatchResponse(responses, this.#log)
  }

  /** Continues a text, without the chat template. */
  async complete(text: string, options?: CompleteOptions): Promise<Response> {
    const plan = planCompletion(this.#model(), text, options)
    this.#loaded().check([plan])
    return this.#loaded().start(plan)
  }

  /** Trains a LoRA adapter. Resolves once the data and any checkpoint have been read. */
  async finetune(options: FinetuneOptions): Promise<FinetuneHandle> {
    const plan = planFinetune(options)
    const { backend } = this.#settings.loading
    if (backend !== 'auto' && backend !== 'cpu') {
      const message = `Training runs only on the CPU, and backend is '${backend}'. Leave it at 'auto'.`
      throw new LlmError('UNSUPPORTED', message)
    }
    return this.#loaded().finetune(plan)
  }

  /** Stops finetuning, and resolves once its checkpoint is written. The same call resumes it. */
  async pause(): Promise<void> {
    await this.#lifecycle.current?.pause().catch((error) => {
      if (error.code !== 'NOT_LOADED') throw error
    })
  }

  /** Cancels every run and any finetuning, and resolves when they have ended. */
  async cancel(): Promise<void> {
    await this.#lifecycle.current?.cancelAll()
  }

  /** Resolves when no decoding is in flight. Nothing more runs until `resume()`. */
  suspend(): Promise<void> {
    return this.#lifecycle.setSuspended(true)
  }

  /** Lets the runs go on after `suspend()`. */
  resume(): Promise<void> {
    return this.#lifecycle.setSuspended(false)
  }

  /** Drops a conversation from memory, once its runs have ended. Its file, if any, stays. */
  async forget(cacheKey: string): Promise<void> {
    const cache_key = checkedKey(cacheKey)
    await this.#loaded().engine.ask({ type: 'forget', cache_key })
  }

  /** A conversation as `run` takes it, once its runs have ended: its messages, then any tools. */
  async messages(cacheKey: string): Promise<(SavedMessage | Tool)[]> {
    const cache_key = checkedKey(cacheKey)
    return promptOf(
      await this.#loaded().engine.ask({ type: 'messages', cache_key, last: undefined })
    )
  }

  /**
   * Keeps a conversation's first `count` messages, once its runs have ended. A negative count
   * removes that many from the end. What is removed leaves the conversation's file too.
   */
  async rewind(cacheKey: string, count: number): Promise<void> {
    const cache_key = checkedKey(cacheKey)
    const kept = integer(-(2 ** 31)).parse(count, 'count')
    if (kept === undefined) throw invalid('a whole number', 'count', count)
    await this.#loaded().engine.ask({ type: 'rewind', cache_key, count: kept })
  }

  /** The names of control tokens in the text stay text, unless `special` is set. */
  async tokenize(text: string, options?: { special?: boolean }): Promise<number[]> {
    if (typeof text !== 'string') throw invalid('a string', 'the text', text)
    checkLimit('promptLength', text.length, 'characters in the text')
    const { special = false } = readOptions({ special: { kind: boolean } }, options, 'the options')
    return this.#loaded().engine.ask({ type: 'tokenize', text, special })
  }

  /** The text of token ids, with the names of any control tokens. */
  async detokenize(tokens: ArrayLike<number>): Promise<string> {
    if (!Array.isArray(tokens) && !ArrayBuffer.isView(tokens)) {
      throw invalid('a list of token ids', 'the tokens', tokens)
    }
    checkLimit('promptLength', tokens.length, 'tokens')
    const id = integer(0)
    const ids = Array.from(tokens, (token: unknown) => {
      const parsed = id.parse(token, 'a token id')
      if (parsed === undefined) throw invalid(id.expects, 'a token id', token)
      return parsed
    })
    return this.#loaded().engine.ask({ type: 'detokenize', tokens: ids })
  }

  /** How many tokens of context the prompt takes, with the chat template applied. */
  async countTokens(prompt: Prompt, options?: PromptOptions): Promise<number> {
    const { input } = planRun(this.#model(), prompt, options)
    return this.#loaded().engine.ask({ type: 'count', input })
  }

  /** The text that the model would be given, up to its own first token. */
  async renderPrompt(prompt: Prompt, options?: PromptOptions): Promise<string> {
    const { input, warnings } = planRun(this.#model(), prompt, options)
    for (const warning of warnings) this.#log('warn', warning)
    return this.#loaded().engine.ask({ type: 'render', input })
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.unload()
  }

  #model(): Model {
    return { ...this.#settings, info: this.info, templateNames: this.#templateNames }
  }

  #loaded(): RunQueue {
    return this.#lifecycle.required
  }
}
