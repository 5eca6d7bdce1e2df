// How many requests each key may have under way, so that no client can use up another's places.
import { HttpError } from './errors'
import type { Exchange } from './exchange'

export class Admission {
  readonly #most: number
  /** By key. Uploads are in the order of their start. */
  readonly #clients = new Map<string, { uploads: Set<Exchange>; unfinished: number }>()

  constructor(most: number) {
    this.#most = most
  }

  /** A request takes a place only once its body is there. The oldest upload gives way to a new one. */
  async admit<Body>(
    key: string,
    exchange: Exchange,
    upload: () => Promise<Body>,
    answer: (body: Body) => Promise<void>
  ): Promise<void> {
    const client = this.#clients.get(key) ?? { uploads: new Set(), unfinished: 0 }
    this.#clients.set(key, client)
    const [oldest] = client.uploads
    if (oldest && client.uploads.size >= this.#most) {
      client.uploads.delete(oldest)
      oldest.endUpload(new HttpError(408, 'upload_too_slow', 'The body took too long to arrive.'))
    }
    client.uploads.add(exchange)
    const body = await upload().finally(() => client.uploads.delete(exchange))

    if (client.unfinished >= this.#most) {
      const message = `The server has ${client.unfinished} unfinished requests. Try again later.`
      throw new HttpError(429, 'queue_full', message)
    }
    client.unfinished++
    await answer(body).finally(() => client.unfinished--)
  }
}
