import type { IncomingMessage, ServerResponse } from 'node:http'
import { invalid, reasonOf } from '../core/errors'
import { isObject, type JsonObject } from '../core/json'
import { decodeText } from '../core/text'
import { Trigger } from '../core/trigger'
import { HttpError } from './errors'

/** One request and its reply, which is either one JSON value or a stream of server-sent events. */
export class Exchange {
  /** Aborts when the reply is over or the client has left. */
  readonly signal = new Trigger()
  readonly #request: IncomingMessage & { body?: unknown }
  readonly #response: ServerResponse

  constructor(request: IncomingMessage, response: ServerResponse) {
    this.#request = request
    this.#response = response
    response.once('close', () => this.signal.abort())
    if (response.destroyed) this.signal.abort()
  }

  async readJson(maxBytes: number): Promise<JsonObject> {
    // An app's own framework may have read the body already.
    const body = this.#request.readableEnded
      ? this.#request.body
      : parse(await this.#read(maxBytes))
    if (isObject(body)) return body
    throw invalid('a JSON object', "the request's body", body)
  }

  async #read(maxBytes: number): Promise<Buffer> {
    const check = (size: number): void => {
      if (size > maxBytes)
        throw new HttpError(413, 'body_too_large', `The body is over ${maxBytes} bytes.`)
    }
    check(Number(this.#request.headers['content-length']))
    const chunks: Buffer[] = []
    let size = 0
    for await (const chunk of this.#request.iterator({ destroyOnReturn: false })) {
      size += chunk.length
      check(size)
      chunks.push(chunk)
    }
    return Buffer.concat(chunks)
  }

  send(value: object, status = 200): void {
    this.#response
      .writeHead(status, { 'content-type': 'application/json' })
      .end(JSON.stringify(value))
  }

  /** The status goes out with the first event, so an error before that still gets its own. */
  sendEvent(value: object): void {
    if (this.#response.writableEnded) return // Another of the request's runs has failed.
    if (!this.#response.headersSent) {
      this.#response.writeHead(200, {
        'content-type': 'text/event-stream',
        'cache-control': 'no-cache'
      })
    }
    this.#response.write(`data: ${JSON.stringify(value)}\n\n`)
  }

  endEvents(): void {
    this.#response.end('data: [DONE]\n\n')
  }

  fail(error: HttpError): void {
    this.#request.resume() // A client reads the error only once it has sent its body.
    if (this.#response.headersSent) {
      this.sendEvent(error)
      this.#response.end()
      return
    }
    if (error.status === 429) this.#response.setHeader('retry-after', '1')
    this.send(error, error.status)
  }
}

function parse(bytes: Buffer): unknown {
  try {
    return JSON.parse(decodeText(bytes, 'It'))
  } catch (error) {
    throw new HttpError(400, 'invalid_json', `The body is not valid JSON: ${reasonOf(error)}`)
  }
}
