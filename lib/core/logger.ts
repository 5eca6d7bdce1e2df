import type { LogLevel } from '../protocol/events'
import { invalid, reasonOf } from './errors'

/**
 * Receives the package's log messages. `console` fits this type, and any method may be missing.
 *
 * @category Models
 */
export type Logger = {
  /** Receives errors, such as one that a listener has thrown. */
  error?: (message: string) => void
  /** Receives warnings, such as one about an option that has no effect. */
  warn?: (message: string) => void
  /** Receives information. */
  info?: (message: string) => void
  /** Receives debugging messages. */
  debug?: (message: string) => void
}

export type Log = (level: LogLevel, message: string) => void

export function logTo(logger: Logger | undefined): Log {
  return (level, message) => {
    try {
      logger?.[level]?.(message)
    } catch {
      // There is nowhere left to report a logger's own failure, and a run must not end for it.
    }
  }
}

/** Logs what a listener throws, so that it affects neither the work nor the other listeners. */
export function guarded<Value>(
  listener: (value: Value) => unknown,
  log: Log
): (value: Value) => void {
  if (typeof listener !== 'function') throw invalid('a function', 'the listener', listener)
  const report = (error: unknown): void => log('error', `A listener threw: ${reasonOf(error)}`)
  return (value) => {
    try {
      const returned = listener(value)
      if (returned instanceof Promise) returned.catch(report)
    } catch (error) {
      report(error)
    }
  }
}
