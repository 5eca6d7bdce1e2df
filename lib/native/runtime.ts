// The events of the process that we run in, on Node and on Bare.

interface Emitter {
  on(event: string, listener: () => void): unknown
}
const { Bare, process } = globalThis as { Bare?: Emitter; process?: Emitter }

type SuspendListener = (isSuspended: boolean) => void

const listeners = new Set<SuspendListener>()
let isListening = false

/** Has `listener` follow Bare's suspension. Returns how to stop. */
export function followRuntime(listener: SuspendListener): () => void {
  if (!isListening) {
    isListening = true
    Bare?.on('suspend', () => notify(true))
    Bare?.on('resume', () => notify(false))
  }
  listeners.add(listener)
  return () => listeners.delete(listener)
}

export function onExit(action: () => void): void {
  const runtime = Bare ?? process
  runtime?.on('exit', action)
}

function notify(isSuspended: boolean): void {
  for (const listener of listeners) listener(isSuspended)
}
