// One model of a pool: its users, and the context and the slots that it is loaded with.
import type { ChatModel } from '../chat-model'
import type { Inspection } from '../inspecting'
import { Llm } from '../llm'
import { type LlmOptions, type LoadOptions, readModelOptions } from '../options/model'
import { canonical } from '../options/table'
import type { Size } from './call'

/** The room for a reply when the memory has no more. */
const SHORT_REPLY = 256

const powerOfTwoFrom = (size: number): number => 2 ** Math.ceil(Math.log2(size))

export class PooledModel {
  readonly id: string
  lastUse = 0
  readonly #options: LlmOptions
  readonly #slots: number
  readonly #givenContext: number | undefined
  readonly #uses = new Set<Promise<unknown>>()
  #llm: Llm | undefined
  #isRetiring = false
  /** The bytes that were available to it when it was loaded. */
  #allowance = 0

  constructor(id: string, options: LlmOptions) {
    const { loading } = readModelOptions(options)
    const rest = Object.entries(options.config ?? {}).filter(
      ([key]) => !['ctx_size', 'parallel'].map(canonical).includes(canonical(key))
    )
    this.id = id
    this.#options = { ...options, config: Object.fromEntries(rest) }
    this.#slots = loading.parallel
    this.#givenContext = loading.ctx_size
  }

  get isBusy(): boolean {
    return this.#uses.size > 0
  }

  /** Whether it takes requests, and with at least this context. */
  holds(context: number): boolean {
    return !this.#isRetiring && (this.#llm?.info?.contextPerRun ?? -1) >= context
  }

  async use<Value>(action: (llm: ChatModel) => Promise<Value>): Promise<Value> {
    const outcome = action(this.#llm as Llm)
    this.#uses.add(outcome)
    try {
      return await outcome
    } finally {
      this.#uses.delete(outcome)
      this.lastUse = performance.now()
    }
  }

  /**
   * The context to load for a request, or 0 if there is no better one than now. It leaves the reply
   * its limit, or else a third of the prompt's size.
   */
  async contextFor(llm: ChatModel, measure: (llm: ChatModel) => Promise<Size>): Promise<number> {
    const { contextPerRun: now = 0, trainedContext: trained = 0 } = llm.info ?? {}
    if (this.#givenContext !== undefined || now >= trained) return 0
    const { prompt, reply } = await measure(llm)
    const needed = prompt + Math.min(reply >= 0 ? reply + 1 : Infinity, Math.ceil(prompt / 3))
    if (needed <= now || prompt >= trained) return 0
    const sizes = [powerOfTwoFrom(needed), needed, prompt + SHORT_REPLY]
    for (const size of sizes.map((each) => Math.min(each, trained))) {
      if ((await this.inspect(size, 1)).memory.needed <= this.#allowance) return size
    }
    return 0
  }

  /** With a `context` of 0, as it is loaded by default. */
  async inspect(context = 0, slots = this.#slots): Promise<Inspection> {
    const { files, hub } = this.#options
    const config = await this.#configFor(context, slots)
    return Llm.inspect(files.model, { hub, config, projectionModel: files.projectionModel })
  }

  /** It gives up slots, but never context, to fit. */
  async load(context: number, options: LoadOptions | undefined): Promise<void> {
    let slots = this.#slots
    let { memory } = await this.inspect(context, slots)
    while (!memory.fits && slots > 1) {
      slots = Math.floor(slots / 2)
      memory = (await this.inspect(context, slots)).memory
    }
    this.#allowance = memory.available
    this.#llm = new Llm({ ...this.#options, config: await this.#configFor(context, slots) })
    await this.#llm.load(options)
  }

  /** Takes no more requests, and unloads once the last has ended. */
  async retire(): Promise<void> {
    this.#isRetiring = true
    await Promise.allSettled(this.#uses)
    await this.unload()
    this.#isRetiring = false
  }

  async unload(): Promise<void> {
    await this.#llm?.unload()
  }

  async #configFor(context: number, slots: number): Promise<LlmOptions['config']> {
    const { files, hub, config } = this.#options
    let each = context || this.#givenContext
    if (each === 0) each = (await Llm.inspect(files.model, { hub })).trainedContext
    return { ...config, parallel: slots, ctx_size: each && each * slots }
  }
}
