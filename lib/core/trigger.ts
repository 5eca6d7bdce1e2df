import { LlmError } from './errors'
import type { Signal } from './types'

const CANCELLED = {
  load: 'Loading was cancelled.',
  download: 'The download was cancelled.',
  call: 'The call was cancelled.',
  run: 'The run was cancelled before it started.'
}

export function checkWanted(work: keyof typeof CANCELLED, signal: Signal | undefined): void {
  if (signal?.aborted) throw new LlmError('CANCELLED', CANCELLED[work])
}

/** An `AbortController` and its signal in one, as Bare has neither. */
export class Trigger implements Signal {
  aborted = false
  readonly #listeners = new Set<() => void>()

  addEventListener(_: 'abort', listener: () => void): void {
    this.#listeners.add(listener)
  }

  removeEventListener(_: 'abort', listener: () => void): void {
    this.#listeners.delete(listener)
  }

  /** The latest listener goes first, so that no waiting run starts in a cancelled one's slot. */
  abort(): void {
    if (this.aborted) return
    this.aborted = true
    for (const listener of [...this.#listeners].reverse()) listener()
  }
}
