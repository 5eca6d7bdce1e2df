import { LlmError } from './errors'
import type { Signal } from './types'

const CANCELLED = {
  load: 'Loading was cancelled.',
  download: 'The download was cancelled.',
  call: 'The call was cancelled.',
  run: 'The run was cancelled before it started.'
}

export const cancelledError = (work: keyof typeof CANCELLED): LlmError =>
  new LlmError('CANCELLED', CANCELLED[work])

export function checkWanted(work: keyof typeof CANCELLED, signal: Signal | undefined): void {
  if (signal?.aborted) throw cancelledError(work)
}

const followers = new WeakMap<Signal, { actions: Set<() => void>; listener: () => void }>()

/**
 * Calls `action` at the signal's abort, unless the function that this returns was called before.
 * All actions share one listener, as Node warns of more than ten.
 */
export function onAbort(signal: Signal | undefined, action: () => void): () => void {
  if (signal === undefined) return () => {}
  const actions = followers.get(signal)?.actions ?? new Set()
  const listener =
    followers.get(signal)?.listener ??
    ((): void => {
      for (const each of [...actions]) each()
    })
  followers.set(signal, { actions, listener })
  if (actions.size === 0) signal.addEventListener('abort', listener)
  actions.add(action)
  return () => {
    if (actions.delete(action) && actions.size === 0) signal.removeEventListener('abort', listener)
  }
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

  abort(): void {
    if (this.aborted) return
    this.aborted = true
    for (const listener of [...this.#listeners]) listener()
  }
}

/** The work's value, or undefined once the signal has aborted and the work has had one more turn of the event loop. */
export async function unlessAborted<Value>(
  work: Value | Promise<Value>,
  signal: Signal
): Promise<Value | undefined> {
  let unfollow = (): void => {}
  const givenUp = new Promise<undefined>((resolve) => {
    const giveUp = (): void => void setTimeout(() => resolve(undefined), 0)
    if (signal.aborted) giveUp()
    else unfollow = onAbort(signal, giveUp)
  })
  try {
    return await Promise.race([work, givenUp])
  } finally {
    unfollow()
  }
}
