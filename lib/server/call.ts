// One request for a chat model, and the runs that it makes.
import type { ChatModel } from '../chat-model'
import type { JsonObject } from '../core/json'
import type { GenerationParams } from '../options/generation'
import { numberOf, wordOf } from '../options/kinds'
import { timeLimit } from '../options/time-limit'
import type { Response } from '../response/response'
import type { Exchange } from './exchange'
import { read } from './fields'
import { seedOf } from './params'
import { type ChatRequest, type RunArguments, runArgumentsOf, withoutToolImages } from './request'

/** What a request takes of a run's context, in tokens. */
export interface Size {
  prompt: number
  /** NaN or negative if the request has no limit. */
  reply: number
}

/** A chat model, which may have to be loaded first. */
export interface Served {
  id: string
  /** The tokens that a request can count on, if that is known. */
  context(): number | undefined
  /** The model stays loaded during `action`. `measure` is asked only if its context can grow. */
  use<Value>(
    action: (model: ChatModel) => Promise<Value>,
    signal: Exchange['signal'],
    measure?: (model: ChatModel) => Promise<Size>
  ): Promise<Value>
}

/** Starts the run for one of a request's `n` choices. */
export type Start = (choice?: number) => Promise<Response>

export class Call {
  readonly body: JsonObject
  readonly exchange: Exchange
  readonly served: Served
  /** For each run. */
  readonly options: { signal: Exchange['signal']; cacheScope: string }
  readonly #budget: unknown
  readonly #received = performance.now()

  /** `budget` is for a request that says nothing about reasoning. */
  constructor(
    body: JsonObject,
    exchange: Exchange,
    served: Served,
    cacheScope: string,
    budget: unknown
  ) {
    this.body = body
    this.exchange = exchange
    this.served = served
    this.options = { signal: exchange.signal, cacheScope }
    this.#budget = budget
  }

  get modelId(): string {
    return this.served.id
  }

  /** For a run that starts now. The wait for the model counts towards `max_seconds`. */
  paramsFor(choice: number | undefined): GenerationParams {
    const limit = read(timeLimit, this.body.max_seconds, 'max_seconds')
    const waited = (performance.now() - this.#received) / 1000
    const max_seconds = limit === undefined || limit < 0 ? limit : Math.max(0, limit - waited)
    return { seed: seedOf(this.body, choice), max_seconds }
  }

  chat<Value>(request: ChatRequest, action: (start: Start) => Promise<Value>): Promise<Value> {
    this.exchange.outcome.leftOut = request.leftOut
    const startOn = (model: ChatModel): Start => {
      const { prompt, options } = this.#argumentsFor(model, request)
      return (choice) => {
        const generationParams = { ...options.generationParams, ...this.paramsFor(choice) }
        // No request may write a file.
        return model.run(prompt, {
          ...options,
          ...this.options,
          generationParams,
          promptCache: false
        })
      }
    }
    return this.served.use(
      (model) => action(startOn(model)),
      this.exchange.signal,
      async (model) => ({
        prompt: await this.#countOn(model, request),
        reply: numberOf(request.params.predict)
      })
    )
  }

  count(request: ChatRequest): Promise<number> {
    return this.served.use((model) => this.#countOn(model, request), this.exchange.signal)
  }

  #countOn(model: ChatModel, request: ChatRequest): Promise<number> {
    const { prompt, options } = this.#argumentsFor(model, request)
    return model.countTokens(prompt, options)
  }

  #argumentsFor(model: ChatModel, request: ChatRequest): RunArguments {
    // A model that cannot reason would warn of the budget at every request.
    const isIdle = wordOf(this.#budget) === 'auto' && model.info?.reasoning === null
    const shown = model.info?.vision ? request : withoutToolImages(request)
    return runArgumentsOf(shown, isIdle ? undefined : this.#budget)
  }
}
