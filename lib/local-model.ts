import { ToolLoops } from './act/loops'
import type { ActOptionsWith } from './act/options'
import type { ActResponse } from './act/response'
import type { ActPrompt } from './act/tools'
import type { ChatModel } from './chat-model'
import type { Hold } from './conversations/hold'
import { invalid } from './core/errors'
import { checkLimit } from './core/limits'
import { type Log, logTo } from './core/logger'
import type { ModelInfo } from './core/types'
import { Lifecycle } from './lifecycle'
import type { Engine, EngineBinding } from './native/engine'
import { type ChooseOptions, planChoice, readChoices } from './options/choose'
import { boolean, checkedKey, integer } from './options/kinds'
import type { LoadOptions, ModelSettings } from './options/model'
import type { CheckedPrompt, Prompt, Roles } from './options/prompt'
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
import { promptOf, type SavedMessage, type SavedTool } from './options/saved-messages'
import { readOptions } from './options/table'
import { readTokens } from './options/tokens'
import { BatchResponse } from './response/batch-response'
import { type ChoiceResult, choiceOf } from './response/choice'
import type { Response } from './response/response'
import { RunQueue } from './run-queue'
import type { OutputOf, WrittenOf } from './schema/standard'

/** @internal Where a model's engine comes from. */
export interface Host {
  binding(): EngineBinding
  load(
    engine: Engine,
    settings: ModelSettings,
    options: LoadOptions,
    log: Log
  ): Promise<{ info: ModelInfo; templateNames: string[] | undefined }>
}

/** A model whose engine is in this process. `ChatModel` describes its members. */
export class LocalModel implements ChatModel {
  /** @internal */
  protected readonly settings: ModelSettings
  /** @internal */
  protected readonly lifecycle: Lifecycle<RunQueue>
  readonly #log: Log
  readonly #loops: ToolLoops
  #templateNames: string[] | undefined

  /** @internal */
  constructor(settings: ModelSettings, host: Host) {
    this.settings = settings
    this.#log = logTo(settings.logger)
    this.#loops = new ToolLoops(this, this.#log)
    this.lifecycle = new Lifecycle(this.#log, host.binding, async (engine, loadOptions) => {
      const { info, templateNames } = await host.load(engine, settings, loadOptions, this.#log)
      this.#templateNames = templateNames
      return new RunQueue(engine, info, settings.loading, this.#log)
    })
  }

  get info(): ModelInfo | null {
    return this.lifecycle.current?.info ?? null
  }

  load(options?: LoadOptions): Promise<void> {
    return this.lifecycle.load(options)
  }

  async unload(): Promise<void> {
    const runs = this.lifecycle.current
    const loops = this.#loops.cancelAll().then(() => runs?.conversations.releaseAll())
    await Promise.all([loops, runs?.endTurns(), this.lifecycle.unload()])
  }

  run<Schema, const Given extends Roles = Roles>(
    prompt: CheckedPrompt<Given>,
    options?: RunOptionsWith<Schema>
  ): Promise<Response<OutputOf<Schema>, WrittenOf<Schema>>>
  run(batch: readonly BatchItem[], options?: RunOptions): Promise<BatchResponse>
  run<const Given extends Roles>(
    input: CheckedPrompt<Given> | readonly BatchItem[],
    options?: RunOptions
  ): Promise<Response | BatchResponse>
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

  act<const Given extends Roles, Schema>(
    prompt: ActPrompt<Given> | string,
    options?: ActOptionsWith<Schema>
  ): Promise<ActResponse<OutputOf<Schema>, WrittenOf<Schema>>> {
    return this.#loops.start(prompt, options) as Promise<
      ActResponse<OutputOf<Schema>, WrittenOf<Schema>>
    >
  }

  /** @internal */
  async hold(cacheKey: string): Promise<Hold> {
    const key = checkedKey(cacheKey)
    return this.#loaded().conversations.hold(key)
  }

  async choose<const Choice extends string, const Given extends Roles = Roles>(
    prompt: CheckedPrompt<Given>,
    choices: readonly Choice[],
    options?: ChooseOptions
  ): Promise<ChoiceResult<Choice>> {
    const list = readChoices(choices)
    const plan = planChoice(this.#model(), prompt, list, options)
    this.#loaded().check([plan])
    return choiceOf(this.#loaded().start(plan), list) as Promise<ChoiceResult<Choice>>
  }

  async complete(text: string | readonly number[], options?: CompleteOptions): Promise<Response> {
    const plan = planCompletion(this.#model(), text, options)
    this.#loaded().check([plan])
    return this.#loaded().start(plan)
  }

  async cancel(): Promise<void> {
    await Promise.all([this.#loops.cancelAll(), this.lifecycle.current?.cancelAll()])
  }

  suspend(): Promise<void> {
    return this.lifecycle.setSuspended(true)
  }

  resume(): Promise<void> {
    return this.lifecycle.setSuspended(false)
  }

  async forget(cacheKey: string): Promise<void> {
    const key = checkedKey(cacheKey)
    await this.#loaded().conversations.forget(key)
  }

  async messages(cacheKey: string): Promise<(SavedMessage | SavedTool)[]> {
    const key = checkedKey(cacheKey)
    return promptOf(await this.#loaded().conversations.read(key))
  }

  async rewind(cacheKey: string, count: number): Promise<void> {
    const key = checkedKey(cacheKey)
    const kept = integer(-(2 ** 31)).parse(count, 'count')
    if (kept === undefined) throw invalid('a whole number', 'count', count)
    await this.#loaded().conversations.rewind(key, kept)
  }

  async tokenize(text: string, options?: { special?: boolean }): Promise<number[]> {
    if (typeof text !== 'string') throw invalid('a string', 'the text', text)
    checkLimit('promptLength', text.length, 'characters in the text')
    const { special = false } = readOptions({ special: { kind: boolean } }, options, 'the options')
    return this.#loaded().engine.ask({ type: 'tokenize', text, special })
  }

  async detokenize(tokens: ArrayLike<number>): Promise<string> {
    const ids = readTokens(tokens)
    return this.#loaded().engine.ask({ type: 'detokenize', tokens: ids })
  }

  async countTokens(prompt: Prompt, options?: PromptOptions): Promise<number> {
    const plan = planRun(this.#model(), prompt, options)
    const { engine, conversations } = this.#loaded()
    return engine.ask({ type: 'count', input: await conversations.withHistory(plan) })
  }

  async renderPrompt(prompt: Prompt, options?: PromptOptions): Promise<string> {
    const plan = planRun(this.#model(), prompt, options)
    for (const warning of plan.warnings) this.#log('warn', warning)
    const { engine, conversations } = this.#loaded()
    return engine.ask({ type: 'render', input: await conversations.withHistory(plan) })
  }

  /** Calls `unload()`, so that `await using` frees the model. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.unload()
  }

  #model(): Model {
    const { tokensPerSecond = Number.POSITIVE_INFINITY } = this.lifecycle.current?.pace ?? {}
    return {
      ...this.settings,
      info: this.info,
      templateNames: this.#templateNames,
      tokensPerSecond
    }
  }

  #loaded(): RunQueue {
    return this.lifecycle.required
  }
}
