import { invalid, LlmError } from './core/errors'
import { checkLimit } from './core/limits'
import { type Log, logTo } from './core/logger'
import { checkWanted, Trigger } from './core/trigger'
import type { Device, ModelInfo } from './core/types'
import type { FinetuneHandle } from './finetune/handle'
import { type FinetuneOptions, planFinetune } from './finetune/options'
import { loadInto } from './loading'
import { binding } from './native/binding'
import { Engine } from './native/engine'
import { boolean, integer, path } from './options/kinds'
import {
  type LlmOptions,
  type LoadOptions,
  type ModelSettings,
  readLoadOptions,
  readModelOptions
} from './options/model'
import type { Prompt } from './options/prompt'
import {
  type BatchItem,
  isBatch,
  type Model,
  type PromptOptions,
  planBatch,
  planRun,
  type RunOptions
} from './options/run'
import { readOptions } from './options/table'
import { BatchResponse } from './response/batch-response'
import type { Response } from './response/response'
import { RunQueue } from './run-queue'

// A model that is dropped without `unload()` still gives its memory back.
const collected = new FinalizationRegistry<Engine>((engine) => engine.abandon())

/** After its engine has failed, a model counts as unloaded, so that `load()` starts another. */
function unloaderOf(model: WeakRef<Llm>): () => void {
  return () => void model.deref()?.unload()
}

/** A language model on this device. */
export class Llm {
  readonly #settings: ModelSettings
  readonly #log: Log
  #engine: Engine | null = null
  #loading: Promise<void> | null = null
  #loadTrigger: Trigger | null = null
  #unloading: Promise<unknown> = Promise.resolve()
  #runs: RunQueue | null = null
  #templateNames: string[] | undefined
  #isSuspended = false

  /** Checks the options, and touches no file until `load()`. */
  constructor(options: LlmOptions) {
    this.#settings = readModelOptions(options)
    this.#log = logTo(this.#settings.logger)
  }

  /** Every usable device, the CPU last. */
  static devices(): Device[] {
    const devices = JSON.parse(binding().devices())
    if (Array.isArray(devices)) return devices
    throw new LlmError('BACKEND_UNAVAILABLE', devices)
  }

  /** What was resolved at load. Null while the model is not loaded. */
  get info(): ModelInfo | null {
    return this.#runs?.info ?? null
  }

  /** Does nothing more if the model is loaded, or is being loaded. */
  async load(options?: LoadOptions): Promise<void> {
    const checked = readLoadOptions(options)
    if (this.#loading === null) {
      checkWanted('load', checked.signal)
      this.#engine = new Engine(this.#log, unloaderOf(new WeakRef(this)))
      collected.register(this, this.#engine, this.#engine)
      this.#loading = this.#load(this.#engine, checked)
    }
    await this.#loading
  }

  async #load(engine: Engine, options: LoadOptions): Promise<void> {
    const abort = (): void => void (this.#engine === engine && this.unload())
    const signal = new Trigger()
    this.#loadTrigger = signal
    try {
      options.signal?.addEventListener('abort', abort)
      await this.#unloading // A phone has no room for two copies.
      const loaded = await loadInto(engine, this.#settings, { ...options, signal }, this.#log)
      checkWanted('load', signal)
      this.#runs = new RunQueue(engine, loaded.info, this.#log)
      this.#templateNames = loaded.templateNames
      engine.suspend('app', this.#isSuspended)
    } catch (error) {
      abort()
      await engine.close()
      throw error
    } finally {
      options.signal?.removeEventListener('abort', abort)
    }
  }

  /** Cancels the load or the runs, waits for conversations to be saved, and frees the memory. */
  async unload(): Promise<void> {
    if (this.#engine !== null) {
      collected.unregister(this.#engine)
      this.#loadTrigger?.abort()
      this.#unloading = Promise.all([this.#unloading, this.#engine.close()]).then(() => {})
      this.#engine = this.#loading = this.#runs = null
    }
    await this.#unloading
  }

  /** Resolves as soon as the run is queued. What goes wrong after that, the response reports. */
  run(prompt: Prompt, options?: RunOptions): Promise<Response>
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

  /** Trains a LoRA adapter. Resolves once the data and any checkpoint have been read. */
  async finetune(options: FinetuneOptions): Promise<FinetuneHandle> {
    const command = planFinetune(options)
    const { backend } = this.#settings.loading
    if (backend !== 'auto' && backend !== 'cpu') {
      const message = `Training runs only on the CPU, and backend is '${backend}'. Leave it at 'auto'.`
      throw new LlmError('UNSUPPORTED', message)
    }
    return this.#loaded().finetune(command)
  }

  /** Stops finetuning, and resolves once its checkpoint is written. The same call resumes it. */
  async pause(): Promise<void> {
    await this.#runs?.engine.ask({ type: 'pause' }).catch((error) => {
      if (error.code !== 'NOT_LOADED') throw error
    })
  }

  /** Cancels every run and any finetuning, and resolves when they have ended. */
  async cancel(): Promise<void> {
    await this.#runs?.cancelAll()
  }

  /** Resolves when no decoding is in flight. Nothing more runs until `resume()`. */
  async suspend(): Promise<void> {
    this.#isSuspended = true
    await this.#runs?.engine.suspend('app', true)
  }

  async resume(): Promise<void> {
    this.#isSuspended = false
    await this.#runs?.engine.suspend('app', false)
  }

  /** Drops a conversation from memory, once its runs have ended. Its file, if any, stays. */
  async forget(cacheKey: string): Promise<void> {
    if (!path.parse(cacheKey, 'cacheKey')) throw invalid(path.expects, 'cacheKey', cacheKey)
    await this.#loaded().engine.ask({ type: 'forget', cache_key: cacheKey })
  }

  /** The names of control tokens in the text stay text, unless `special` is set. */
  async tokenize(text: string, options?: { special?: boolean }): Promise<number[]> {
    if (typeof text !== 'string') throw invalid('a string', 'the text', text)
    checkLimit('promptLength', text.length, 'characters in the text')
    const { special = false } = readOptions({ special: { kind: boolean } }, options, 'the options')
    return this.#loaded().engine.ask({ type: 'tokenize', text, special })
  }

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
    if (this.#runs !== null) return this.#runs
    throw new LlmError('NOT_LOADED', 'The model is not loaded. Call and await load() first.')
  }
}
