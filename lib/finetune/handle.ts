import { invalid, type LlmError } from '../core/errors'
import { guarded, type Log } from '../core/logger'
import type { Engine } from '../native/engine'
import type { FinetuneCommand } from '../native/protocol'

/** After each batch. The names are those of `@qvac/llm-llamacpp`. */
export interface FinetuneProgress {
  /** False while validating. */
  is_train: boolean
  /** Means over this epoch's batches of this kind so far, for each predicted token. */
  loss: number
  accuracy: number
  batch_loss: number
  global_steps: number
  /** From 1. The validation before training is epoch 0. */
  current_epoch: number
  current_batch: number
  total_batches: number
  tokens_per_second: number
  elapsed_ms: number
  eta_ms: number
}

export interface FinetuneResult {
  op: 'finetune'
  status: 'COMPLETED' | 'PAUSED'
  /** Of the adapter or, after a pause, of the checkpoint. */
  path: string
  /** Each loss and accuracy is that of the last whole pass, if there has been one. */
  stats: { global_steps: number; epochs_completed: number } & Partial<
    Record<`${'train' | 'val' | 'initial_val'}_${'loss' | 'accuracy'}`, number>
  >
}

type Listener = (stats: FinetuneProgress) => unknown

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
        .ask<FinetuneResult>(command, (update) => {
          if (update.type !== 'training') return
          const { stats } = update
          if (stats === null) {
            turn = new Promise((resolve) => setTimeout(resolve))
            started(handle)
          } else {
            turn = turn.then(() => handle.#tell(stats))
          }
        })
        .finally(() => {
          onEnd()
          return turn
        })
      const handle = new FinetuneHandle(result, log)
      result.catch(failed)
    })
  }

  on(event: 'stats', listener: Listener): this {
    if (event !== 'stats') throw invalid("'stats'", 'the event', event)
    this.#listeners.set(listener, guarded(listener, this.#log))
    return this
  }

  removeListener(_event: 'stats', listener: Listener): this {
    this.#listeners.delete(listener)
    return this
  }

  /** Resolves when training is complete or paused. `model.cancel()` rejects it with `CANCELLED`. */
  await(): Promise<FinetuneResult> {
    return this.#result
  }

  #tell(stats: FinetuneProgress): void {
    for (const listener of [...this.#listeners.values()]) listener(stats)
  }
}
