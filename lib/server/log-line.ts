import type { Exchange } from './exchange'

function statusOf({ outcome: { error }, signal }: Exchange, sent: number): string {
  if (error === undefined) return String(sent)
  return signal.aborted ? '499 client_left' : `${error.status} ${error.code}`
}

/** It has nothing that a client wrote. Even an error's message could quote a prompt. */
export function logLineOf(route: string, status: number, exchange: Exchange, ms: number): string {
  const { model, usage, leftOut, error } = exchange.outcome
  return [
    `${new Date().toISOString()} ${route} ${statusOf(exchange, status)}`,
    model,
    usage && `${usage.prompt} prompt tokens (${usage.cached} cached)`,
    usage && `${usage.generated} generated (${usage.reasoning} reasoning)`,
    leftOut && `left out ${leftOut} of a provider's tools`,
    `${ms.toFixed(0)} ms`,
    error?.detail?.replaceAll('\n', ' ')
  ]
    .filter(Boolean)
    .join(', ')
}
