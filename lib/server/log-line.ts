import type { Exchange } from './exchange'

/** It has nothing that a client wrote. Even an error's message could quote a prompt. */
export function logLineOf(route: string, status: number, exchange: Exchange, ms: number): string {
  const { model, usage, error } = exchange.outcome
  const hasLeft = error !== undefined && exchange.signal.aborted
  return [
    `${new Date().toISOString()} ${route} ${hasLeft ? '499 client_left' : error ? `${error.status} ${error.code}` : status}`,
    model,
    usage && `${usage.prompt} prompt tokens (${usage.cached} cached)`,
    usage && `${usage.generated} generated (${usage.reasoning} reasoning)`,
    `${ms.toFixed(0)} ms`
  ]
    .filter(Boolean)
    .join(', ')
}
