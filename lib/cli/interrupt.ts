import { setMaxListeners } from 'node:events'
import { clearStatus } from './status'

/** Runs `action` with a signal that Ctrl-C aborts. A second Ctrl-C ends the process. */
export async function interruptible<Value>(
  action: (signal: AbortSignal) => Promise<Value>
): Promise<Value> {
  const controller = new AbortController()
  setMaxListeners(0, controller.signal) // Each of many parallel runs listens.
  const interrupt = (): void => (controller.signal.aborted ? process.exit(130) : controller.abort())
  process.on('SIGINT', interrupt)
  try {
    return await action(controller.signal)
  } finally {
    process.off('SIGINT', interrupt)
    clearStatus()
  }
}
