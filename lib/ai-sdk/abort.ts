import { onAbort } from '../core/trigger'

/** Rejects with the signal's own reason, which is how the SDK recognizes an abort. */
export function untilAborted(
  promise: Promise<void>,
  signal: AbortSignal | undefined
): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason)
    if (signal?.aborted) abort()
    promise.then(resolve, reject).finally(onAbort(signal, abort))
  })
}
