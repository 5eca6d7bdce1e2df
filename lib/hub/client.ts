// Requests to the hub: redirects, the token, silence and retries.
import type { IncomingHttpHeaders } from 'http'
import { LlmError } from '../core/errors'
import { Connection, type Headers } from './connection'
import { originOf } from './proxy'
import type { HubSettings } from './settings'
import { sleep, within } from './waiting'

const MAX_REDIRECTS = 10
const ATTEMPTS = 4

export interface Reply {
  status: number
  headers: IncomingHttpHeaders
  body: AsyncIterable<Uint8Array>
}

/** A failure of the network or the server. Without a `status`, there was no whole answer. */
export class HubError extends Error {
  readonly status: number | undefined

  constructor(message: string, status?: number) {
    super(message)
    this.status = status
  }

  get mayPass(): boolean {
    return this.status === undefined || this.status >= 500 || [408, 429].includes(this.status)
  }
}

const ADVICE: Record<number, string> = {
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
  for (let redirects = 0; ; redirects++) {
    const place = originOf(url) + url.pathname // A query may hold a signature.
    const wait = async <Step>(step: Promise<Step>): Promise<Step> => {
      const value = await within(hub.patience, hub.signal, step).catch((error) => {
        throw error instanceof LlmError ? error : new HubError(`${place}: ${error.message}`)
      })
      if (value === null) throw new HubError(`${place} sent nothing for ${hub.patience / 1000} s`)
      return value
    }
    const sent: Headers = { ...headers, 'user-agent': 'thinkcap', 'accept-encoding': 'identity' }
    if (hub.token && originOf(url) === originOf(new URL(hub.endpoint))) {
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
      const next = status >= 300 && status < 400 && received.location
      if (next) url = new URL(next, url)
      if (!next || redirects === MAX_REDIRECTS || !/^https?:$/.test(url.protocol)) {
        throw new HubError(`${place} answered ${status}${ADVICE[status] ?? ''}`, status)
      }
    } finally {
      connection.close()
    }
  }
}

/** Tries again after a failure that may pass. Attempts that raise `progress` do not count. */
export async function persist<Value>(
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
      await sleep(250 * failures ** 2, hub.signal)
    }
  }
}
