import { checkWanted } from '../core/trigger'
import type { Signal } from '../core/types'

/** The promise's value, or null if that takes too long. A cancel ends the wait at once. */
export async function within<Value>(
  milliseconds: number,
  signal: Signal | undefined,
  promise: Promise<Value>
): Promise<Value | null> {
  let giveUp = (): void => {}
  const givenUp = new Promise<null>((resolve) => {
    giveUp = () => resolve(null)
  })
  const timer = setTimeout(giveUp, signal?.aborted ? 0 : milliseconds)
  signal?.addEventListener('abort', giveUp)
  try {
    const value = await Promise.race([promise, givenUp])
    checkWanted('download', signal)
    return value
  } finally {
    clearTimeout(timer)
    signal?.removeEventListener('abort', giveUp)
  }
}

export async function sleep(milliseconds: number, signal: Signal | undefined): Promise<void> {
  await within(milliseconds, signal, new Promise(() => {}))
}
