import type { IncomingMessage, ServerResponse } from 'node:http'
import { invalid, reasonOf } from '../core/errors'
import { mayHaveLongNumber, parseExactly, stringifyExactly } from '../core/exact-json'
import { isObject, type JsonObject } from '../core/json'
import { decodeText } from '../core/text'
import { Trigger } from '../core/trigger'
import { HttpError } from './errors'
import { flagAt } from './fields'
import type { Usage } from './reply'

/** Proxies and clients give up on a silent stream. An error in less time still gets its status. */
const KEEP_ALIVE_MS = 3000

/** One request and its reply, which is either one JSON value or a stream of server-sent events. */
export class Exchange {
  /** Aborts when the reply is over or the client has left. */
  readonly signal = new Trigger()
  /** For the log. */
  readonly outcome: {
    model?: string
    usage?: Usage
    leftOut?: number | undefined
    error?: HttpError
  } = {}
  readonly #request: IncomingMessage & { body?: unknown }
  readonly #response: ServerResponse
  #rejectUpload: ((error: HttpError) => void) | undefined
  #stream: { keepAlive: NodeJS.Timeout; sendError(error: HttpError): void } | undefined

  constructor(request: IncomingMessage, response: ServerResponse) {
    this.#request = request
    this.#response = response
    response.once('close', () => this.signal.abort())
    if (response.destroyed) this.signal.abort()
  }

  /** At `exactKey`, long numbers keep their digits for `stringifyExactly`. */
  async readJson(maxBytes: number, exactKey?: string): Promise<JsonObject> {
    // An app's own framework may have read the body already.
    const body = this.#request.readableEnded
      ? this.#request.body
      : parse(await this.#upload(maxBytes), exactKey)
    if (isObject(body)) return body
    throw invalid('a JSON object', "the request's body", body)
  }

  /** Makes `readJson` fail, and closes the connection after the reply. */
  endUpload(error: HttpError): void {
    this.#response.setHeader('connection', 'close')
    this.#rejectUpload?.(error)
  }

  #upload(maxBytes: number): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      this.#rejectUpload = reject
      this.#read(maxBytes).then(resolve, reject)
    })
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
      .end(stringifyExactly(value))
  }

  /** Makes the reply a stream, if the request asks for one. `sendError` is for once it has begun. */
  offerStream(
    body: JsonObject,
    sendError: (error: HttpError) => void,
    sendKeepAlive = (): void => this.#write(': keep-alive\n\n')
  ): boolean {
    if (!flagAt(body, 'stream')) return false
    const keepAlive = setTimeout(sendKeepAlive, KEEP_ALIVE_MS)
    this.#stream = { keepAlive, sendError }
    return true
  }

  /** Does nothing unless the reply is a stream. */
  sendEvent(value: object | '[DONE]', name?: string): void {
    if (this.#stream === undefined) return
    const data = value === '[DONE]' ? value : JSON.stringify(value)
    this.#write(`${name ? `event: ${name}\n` : ''}data: ${data}\n\n`)
  }

  /** The status goes out with the first event, so an error before that still gets its own. */
  #write(text: string): void {
    // The client has left, or another of the request's runs has failed.
    if (this.signal.aborted || this.#response.writableEnded) return
    if (!this.#response.headersSent) {
      this.#response.writeHead(200, {
        'content-type': 'text/event-stream',
        'cache-control': 'no-cache'
      })
    }
    this.#response.write(text)
    this.#stream?.keepAlive.refresh()
  }

  /** Ends a stream, or else sends `whole`. */
  finish(whole: object, usage: Usage): void {
    this.outcome.usage = usage
    clearTimeout(this.#stream?.keepAlive)
    if (this.#stream) this.#response.end()
    else this.send(whole)
  }

  fail(error: HttpError, bodyOf: (error: HttpError) => object): void {
    this.outcome.error = error
    this.#request.resume() // A client reads the error only once it has sent its body.
    if (this.#response.headersSent) {
      this.#stream?.sendError(error)
      this.#response.end()
    } else {
      if (error.status === 429) this.#response.setHeader('retry-after', '1')
      this.send(bodyOf(error), error.status)
    }
    clearTimeout(this.#stream?.keepAlive)
  }
}

function parse(bytes: Buffer, exactKey: string | undefined): unknown {
  try {
    const text = decodeText(bytes, 'It')
    const body = JSON.parse(text)
    if (exactKey && isObject(body) && mayHaveLongNumber(text)) {
      body[exactKey] = Object(parseExactly(text))[exactKey]
    }
    return body
  } catch (error) {
    throw new HttpError(400, 'invalid_json', `The body is not valid JSON: ${reasonOf(error)}`)
  }
}
