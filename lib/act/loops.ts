// The tool loop is made of calls of `run`, so it is the same on every kind of model.
import { invalid } from '../core/errors'
import type { Log } from '../core/logger'
import { checkWanted, onAbort, Trigger } from '../core/trigger'
import { isBatch } from '../options/run'
import { type LoopOptions, readActOptions } from './options'
import { ActResponse, withMessages } from './response'
import { resumptionOf } from './resuming'
import { type LoopModel, Steps } from './steps'
import { executorsIn } from './tools'
import { TurnCalls } from './turn-calls'

/** A model's unfinished tool loops. */
export class ToolLoops {
  readonly #model: LoopModel
  readonly #log: Log
  readonly #cancels = new Set<() => unknown>()

  constructor(model: LoopModel, log: Log) {
    this.#model = model
    this.#log = log
  }

  get isIdle(): boolean {
    return this.#cancels.size === 0
  }

  async start(prompt: unknown, given: unknown): Promise<ActResponse> {
    const options = readActOptions(given)
    const items = typeof prompt === 'string' ? [{ role: 'user', content: prompt }] : prompt
    if (!Array.isArray(items) || isBatch(items)) {
      throw invalid('a string or a list of messages and tools', "act's prompt", prompt)
    }
    const trigger = new Trigger()
    const unfollow = onAbort(options.signal, () => trigger.abort())
    if (options.signal?.aborted) trigger.abort()

    const started = this.#begin([...items], options, trigger)
    const over = started.then((response) => response.await()).catch(() => {})
    const cancel = (): Promise<unknown> => {
      trigger.abort()
      return over
    }
    this.#cancels.add(cancel)
    over.then(() => {
      this.#cancels.delete(cancel)
      unfollow()
    })
    return started
  }

  async cancelAll(): Promise<void> {
    await Promise.all([...this.#cancels].map((cancel) => cancel()))
  }

  async #begin(items: unknown[], options: LoopOptions, signal: Trigger): Promise<ActResponse> {
    const executors = executorsIn(items)
    checkWanted('run', signal)
    const hold = options.cacheKey ? await this.#model.hold(options.cacheKey as string) : undefined
    const steps = new Steps(this.#model, items, options, hold, this.#log)
    const calls = new TurnCalls(executors, options, steps)
    try {
      const resumption = await resumptionOf(items, executors, options, steps, signal)
      checkWanted('run', signal)
      const start = resumption ?? { firstRun: await steps.first() }
      return new ActResponse({ start, steps, calls, signal }, this.#log)
    } catch (error) {
      await steps.end()
      throw withMessages(error, [])
    }
  }
}
