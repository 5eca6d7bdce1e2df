// One model of a pool: its users, and the context and the slots that it is loaded with.
import type { ChatModel } from '../chat-model'
import { checkWanted, onAbort } from '../core/trigger'
import type { Signal } from '../core/types'
import type { Inspection } from '../inspecting'
import { Llm } from '../llm'
import { type LlmOptions, type LoadOptions, readModelOptions } from '../options/model'
import { canonical } from '../options/table'
import type { Size } from './call'

/** The room for a reply when the memory has no more. */
const SHORT_REPLY = 256

const REGAIN_SLOTS_MS = 300_000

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
  #lacksSlotsForPrompt = false
  #availableAtLoad = 0
  #slotsTimer: ReturnType<typeof setTimeout> | undefined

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
      this.#regainSlotsLater()
    }
  }

  /** A model that has given up slots for a long prompt is unloaded once it is left alone. */
  #regainSlotsLater(): void {
    clearTimeout(this.#slotsTimer)
    if (!this.#lacksSlotsForPrompt) return
    this.#slotsTimer = setTimeout(() => this.isBusy || this.unload(), REGAIN_SLOTS_MS).unref()
  }

  /** Resolves when it has no request, or at the signal's abort. It takes requests meanwhile. */
  async idle(signal: Signal): Promise<void> {
    while (this.isBusy && !signal.aborted) await this.#endOfUses(signal)
  }

  #endOfUses(signal: Signal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const unfollow = onAbort(signal, resolve)
      Promise.allSettled(this.#uses).then(unfollow).then(resolve)
    })
  }

  /**
   * Makes room for a request: its prompt, and its reply's limit or else a third of the prompt's size.
   * Returns 0, or the context that the model must be loaded again with, as that takes fewer slots.
   */
  async makeRoom(measure: (llm: ChatModel) => Promise<Size>): Promise<number> {
    const llm = this.#llm as Llm
    const { contextPerRun: now = 0, trainedContext: trained = 0, parallel } = llm.info ?? {}
    if (this.#givenContext !== undefined || now >= trained) return 0
    const { prompt, reply } = await measure(llm)
    const needed = prompt + Math.min(reply >= 0 ? reply + 1 : Infinity, Math.ceil(prompt / 3))
    if (needed <= now || prompt >= trained) return 0
    const [ample = 0, enough = 0, least = 0] = [
      powerOfTwoFrom(needed),
      needed,
      prompt + SHORT_REPLY
    ].map((size) => Math.min(size, trained))
    const allowance = await this.#allowance()
    const fits = async (size: number, slots = 1): Promise<boolean> =>
      (await this.inspect(size, slots)).memory.needed <= allowance
    for (const size of [ample, enough]) {
      if ((await fits(size, parallel)) && (await llm.grow(size))) return 0
    }
    for (const size of [ample, enough, least]) if (size > now && (await fits(size))) return size
    return 0
  }

  /** The context that a request can count on, if that is known without a load. */
  get context(): number | undefined {
    return this.#llm?.info?.contextPerRun ?? (this.#givenContext || undefined)
  }

  /** The bytes that it could take: its own, and those that are free. */
  async #allowance(): Promise<number> {
    const { contextPerRun, parallel } = this.#llm?.info ?? {}
    const { needed, available } = (await this.inspect(contextPerRun, parallel)).memory
    return Math.min(this.#availableAtLoad, needed + available)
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
    this.#lacksSlotsForPrompt = context > 0 && slots < this.#slots
    this.#availableAtLoad = memory.available
    this.#llm = new Llm({ ...this.#options, config: await this.#configFor(context, slots) })
    await this.#llm.load(options)
    await this.#warmUp(this.#llm, options?.signal)
  }

  /** Reads the server's own system prompt from `promptCacheDir`, or evaluates it and stores it there. */
  async #warmUp(llm: Llm, signal: Signal | undefined): Promise<void> {
    const { promptCacheDir, system_prompt: content } = readModelOptions(this.#options).loading
    if (!promptCacheDir || !content) return
    await llm
      .run([{ role: 'system', content }], { prefill: true, signal })
      .then((response) => response.await())
      .catch(() => {}) // A request that needs the system prompt will meet the same error.
  }

  /** Takes no more requests, and unloads once the last has ended. An abort before that takes it back. */
  async retire(signal?: Signal): Promise<void> {
    this.#isRetiring = true
    try {
      checkWanted('run', signal)
      await this.#endOfUses(signal)
      checkWanted('run', signal)
      await this.unload()
    } finally {
      this.#isRetiring = false
    }
  }

  async unload(): Promise<void> {
    clearTimeout(this.#slotsTimer)
    await this.#llm?.unload()
  }

  async #configFor(context: number, slots: number): Promise<LlmOptions['config']> {
    const { files, hub, config } = this.#options
    let each = context || this.#givenContext
    if (each === 0) each = (await Llm.inspect(files.model, { hub })).trainedContext
    return { ...config, parallel: slots, ctx_size: each && each * slots }
  }
}
