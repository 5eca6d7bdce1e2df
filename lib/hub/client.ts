// Requests to the hub: redirects, the token, timeouts and retries.
import type { IncomingHttpHeaders } from 'http'
import { LlmError } from '../core/errors'
import { Connection, type Headers } from './connection'
import { originOf } from './proxy'
import type { HubSettings } from './settings'
import { sleep, within } from './waiting'

const MAX_REDIRECTS = 10
const ATTEMPTS = 4

/** In seconds. The hub counts requests over five minutes. */
const LONGEST_WAIT = 600

export interface Reply {
  status: number
  headers: IncomingHttpHeaders
  body: AsyncIterable<Uint8Array>
}

/** A failure of the network or the server. Without a `status`, there was no whole answer. */
export class HubError extends Error {
  readonly status: number | undefined

  /** How long the server has asked us to wait before the next request. */
  readonly waitSeconds: number | undefined

  constructor(message: string, status?: number, waitSeconds?: number) {
    super(message)
    this.status = status
    this.waitSeconds = waitSeconds
  }

  get mayPass(): boolean {
    return this.status === undefined || this.status >= 500 || [408, 429].includes(this.status)
  }
}

/** From `Retry-After`, in seconds or as a date, or from the hub's own `RateLimit`. */
function secondsToWait({
  'retry-after': after,
  ratelimit
}: IncomingHttpHeaders): number | undefined {
  const written = after ?? /\bt=(\d+)/.exec(String(ratelimit))?.[1] ?? ''
  const seconds = /^[\d.]+$/.test(written)
    ? Number(written)
    : (Date.parse(written) - Date.now()) / 1000
  return Number.isNaN(seconds) ? undefined : Math.max(1, Math.ceil(seconds))
}

export const ADVICE: Record<number, string> = {
  401: '. Check the name; a private or gated model needs HF_TOKEN',
  403: ". A gated model needs HF_TOKEN, and its terms accepted on the model's page",
  404: '. Check the name'
}

/** Gives the reply to `read`, and closes the connection after it. */
export async function get<Value>(
  hub: HubSettings,
  address: string,
  headers: Headers,
  read: (reply: Reply) => Promise<Value>
): Promise<Value> {
  let url = new URL(address)
  let isTokenRefused = false
  for (let redirects = 0; ; redirects++) {
    const place = originOf(url) + url.pathname // A query may hold a signature.
    const wait = async <Step>(step: Promise<Step>): Promise<Step> => {
      const value = await within(hub.timeout, hub.signal, step).catch((error) => {
        throw error instanceof LlmError ? error : new HubError(`${place}: ${error.message}`)
      })
      if (value === null) throw new HubError(`${place} sent nothing for ${hub.timeout / 1000} s`)
      return value
    }
    const sent: Headers = { ...headers, 'user-agent': 'thinkcap', 'accept-encoding': 'identity' }
    if (hub.token && !isTokenRefused && originOf(url) === originOf(new URL(hub.endpoint))) {
      sent.authorization = `Bearer ${hub.token}`
    }

    const connection = new Connection()
    try {
      const message = await wait(connection.get(url, sent))
      const { statusCode: status = 0, headers: received } = message
      if (status === 200 || status === 206) {
        const chunks = message[Symbol.asyncIterator]()
        const body = { [Symbol.asyncIterator]: () => ({ next: () => wait(chunks.next()) }) }
        return await read({ status, headers: received, body })
      }
      if (status === 401 && sent.authorization) {
        isTokenRefused = true // The hub refuses a stale token even for a public model.
        continue
      }
      const next = status >= 300 && status < 400 && received.location
      if (next) url = new URL(next, url)
      if (!next || redirects >= MAX_REDIRECTS || !/^https?:$/.test(url.protocol)) {
        const wait = status === 429 || status === 503 ? secondsToWait(received) : undefined
        const advice = wait ? `, and asks for a wait of ${wait} s` : (ADVICE[status] ?? '')
        const refusal = isTokenRefused ? '. The hub has refused the token that it was given' : ''
        throw new HubError(`${place} answered ${status}${advice}${refusal}`, status, wait)
      }
    } finally {
      connection.close()
    }
  }
}

/** Retries after a temporary failure. Attempts that raise `progress` do not count. */
export async function withRetries<Value>(
  hub: HubSettings,
  action: () => Promise<Value>,
  progress = (): number => 0
): Promise<Value> {
  let furthest = progress()
  for (let failures = 0; ; ) {
    try {
      return await action()
    } catch (error) {
      failures = progress() > furthest ? 0 : failures + 1
      furthest = Math.max(furthest, progress())
      if (!(error instanceof HubError && error.mayPass) || failures === ATTEMPTS) throw error
      const { waitSeconds } = error
      if (waitSeconds !== undefined && waitSeconds > LONGEST_WAIT) throw error
      if (waitSeconds !== undefined) hub.onWait(waitSeconds)
      await sleep(waitSeconds === undefined ? 250 * failures ** 2 : 1000 * waitSeconds, hub.signal)
    }
  }
}
