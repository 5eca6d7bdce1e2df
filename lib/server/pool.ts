// Chat models that are loaded when a request asks for them.
import type { ChatModel } from '../chat-model'
import { invalid } from '../core/errors'
import { isObject } from '../core/json'
import { checkWanted, Trigger } from '../core/trigger'
import type { Signal } from '../core/types'
import type { LlmOptions, LoadOptions } from '../options/model'
import type { Served } from './call'
import { PooledModel } from './pooled-model'

function unlessOutOfMemory(error: unknown): undefined {
  if (Object(error).reason !== 'out-of-memory') throw error
}

/**
 * Holds [several models for one server](docs/server.md#models-and-memory). The pool loads a model
 * when a request asks for it, one load at a time, and unloads other models to make room.
 */
export class ModelPool {
  readonly #models: PooledModel[]
  #changes: Promise<unknown> = Promise.resolve()
  #closing = new Trigger()

  /**
   * Takes the options of each model, under the name that clients use for it. In a pool, `ctx_size`
   * is the context of each request.
   */
  constructor(models: Record<string, LlmOptions>) {
    const entries = Object.entries(isObject(models) ? models : {})
    if (entries.length === 0) throw invalid("an object of Llm's options", 'the models', models)
    this.#models = entries.map(([id, options]) => new PooledModel(id, options))
  }

  /** Loads the first model, and checks that the other models can be read. */
  async load(options?: LoadOptions): Promise<void> {
    const [first, ...others] = this.#models
    for (const model of others) await model.inspect()
    if (first) await this.#inTurn(() => this.#prepare(first, 0, options))
  }

  /**
   * Cancels the running requests, and unloads every model. A later request loads its model again.
   */
  async unload(): Promise<void> {
    this.#closing.abort()
    this.#closing = new Trigger()
    await Promise.all(this.#models.map((model) => model.unload()))
    await this.#changes
  }

  /** @internal */
  get served(): Served[] {
    return this.#models.map((model) => ({
      id: model.id,
      context: () => model.context,
      use: async (action, signal, measure) => {
        const first = await this.#use(model, 0, signal, async (llm) => {
          const context = measure ? await model.makeRoom(measure) : 0
          return context === 0 ? { value: await action(llm) } : context
        })
        if (typeof first !== 'number') return first.value
        await model.idle(signal) // Only this request waits for the moment to load it again.
        return this.#use(model, first, signal, action)
      }
    }))
  }

  async #use<Value>(
    model: PooledModel,
    context: number,
    signal: Signal,
    action: (llm: ChatModel) => Promise<Value>
  ): Promise<Value> {
    if (model.holds(context)) return model.use(action)
    const closing = this.#closing
    const started = await this.#inTurn(async () => {
      for (const each of [signal, closing]) checkWanted('run', each)
      await this.#prepare(model, context, { signal: closing }, signal)
      return { outcome: model.use(action) } // The next turn does not wait for it.
    })
    return started.outcome
  }

  #inTurn<Value>(change: () => Promise<Value>): Promise<Value> {
    const done = this.#changes.then(change)
    this.#changes = done.catch(() => {})
    return done
  }

  async #prepare(
    model: PooledModel,
    context: number,
    options: LoadOptions | undefined,
    request?: Signal
  ): Promise<void> {
    if (model.holds(context)) return
    await model.retire(request)
    for (let other = this.#leastNeeded(); other; other = this.#leastNeeded()) {
      const fits = (await model.inspect(context).catch(unlessOutOfMemory))?.memory.fits
      if (fits) await model.load(context, options).catch(unlessOutOfMemory)
      if (model.holds(context)) return
      await other.retire(request)
    }
    await model.load(context, options)
  }

  /** An idle model before a busy one, and then the one that was used longest ago. */
  #leastNeeded(): PooledModel | undefined {
    const loaded = this.#models.filter((model) => model.holds(0))
    return loaded.sort((a, b) => Number(a.isBusy) - Number(b.isBusy) || a.lastUse - b.lastUse)[0]
  }
}
