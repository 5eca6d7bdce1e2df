import { invalid, type LlmError } from '../core/errors'
import { guarded, type Log } from '../core/logger'
import type { Engine } from '../native/engine'
import type { FinetuneCommand } from '../protocol/commands'
import type { FinetuneOutcome, FinetuneProgress } from '../protocol/training'

export type { FinetuneProgress }

/**
 * How a finetuning has ended.
 *
 * @category Finetuning
 */
export interface FinetuneResult extends FinetuneOutcome {
  /** Names the operation that has ended. */
  op: 'finetune'
}

/** @inline */
type Listener = (stats: FinetuneProgress) => unknown

/**
 * Follows a finetuning that has started. `model.finetune()` gives the handle.
 *
 * @category Finetuning
 */
export class FinetuneHandle {
  readonly #log: Log
  readonly #result: Promise<FinetuneResult>
  readonly #listeners = new Map<Listener, Listener>()

  private constructor(result: Promise<FinetuneResult>, log: Log) {
    this.#result = result
    this.#log = log
  }

  /** @internal `onEnd` is called before anyone hears of the end. */
  static start(
    engine: Engine,
    command: FinetuneCommand,
    log: Log,
    onEnd: () => void
  ): Promise<FinetuneHandle> {
    return new Promise((started, failed: (error: LlmError) => void) => {
      // Stats can arrive together with the start, before the caller has the handle to listen to.
      let turn: Promise<unknown> = Promise.resolve()
      const result = engine
        .ask<FinetuneOutcome>(command, (update) => {
          if (update.type !== 'training') return
          const { stats } = update
          if (stats === undefined) {
            turn = new Promise((resolve) => setTimeout(resolve))
            started(handle)
          } else {
            turn = turn.then(() => handle.#tell(stats))
          }
        })
        .then((outcome): FinetuneResult => ({ op: 'finetune', ...outcome }))
        .finally(() => {
          onEnd()
          return turn
        })
      const handle = new FinetuneHandle(result, log)
      result.catch(failed)
    })
  }

  /** Calls the listener with the progress after each batch. Returns the handle, for chaining. */
  on(event: 'stats', listener: Listener): this {
    if (event !== 'stats') throw invalid("'stats'", 'the event', event)
    this.#listeners.set(listener, guarded(listener, this.#log))
    return this
  }

  /** Removes a listener that `on` has added. Returns the handle, for chaining. */
  removeListener(_event: 'stats', listener: Listener): this {
    this.#listeners.delete(listener)
    return this
  }

  /**
   * Resolves when the training is complete or paused. After `model.cancel()`, the promise rejects
   * with `CANCELLED`.
   */
  await(): Promise<FinetuneResult> {
    return this.#result
  }

  #tell(stats: FinetuneProgress): void {
    for (const listener of [...this.#listeners.values()]) listener(stats)
  }
}
