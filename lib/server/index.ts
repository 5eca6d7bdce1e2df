/**
 * Serves OpenAI's and Anthropic's APIs from Node's HTTP server. See [the server](docs/server.md).
 *
 * @module server
 */

import type { IncomingMessage, ServerResponse } from 'node:http'
import { show } from '../core/errors'
import { guarded, logTo } from '../core/logger'
import { checkHost, checkKey, checkOrigin } from './access'
import { Admission } from './admission'
import { anthropicError, HttpError, httpErrorOf, openAiError } from './errors'
import { Exchange } from './exchange'
import { logLineOf } from './log-line'
import { type HandlerOptions, readHandlerOptions } from './options'
import { type Post, routesOf } from './routes'

export { ModelPool } from './pool'
export type { HandlerOptions }

/**
 * Answers one HTTP request. The promise resolves when the reply has been sent, and never rejects.
 */
export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>

function allowOrigin(request: IncomingMessage, response: ServerResponse, origin: string): void {
  const asked = request.headers['access-control-request-headers']
  response.setHeader('access-control-allow-origin', origin).setHeader('vary', 'origin')
  if (asked) response.setHeader('access-control-allow-headers', asked)
}

/** Some clients leave out /v1, or add it to an address that has it, or add a slash. */
const pathOf = ({ url = '' }: IncomingMessage): string =>
  url
    .replace(/\?.*/s, '')
    .replace(/^\/+(v1\/){0,2}/, '/')
    .replace(/\/$/, '')

/**
 * Makes a request handler for `http.createServer`. The options must have at least one of `model`,
 * `models`, `embedder` and `reranker`.
 */
export function createHandler(given: HandlerOptions): Handler {
  const options = readHandlerOptions(given)
  const { posts, gets } = routesOf(options)
  const access = {
    keys: options.apiKey,
    origins: options.allowedOrigins,
    hosts: options.allowedHosts
  }
  const log = options.log && guarded(options.log, logTo(undefined))
  const admission = new Admission(options.maxRequests)

  const answerPost = (post: Post, exchange: Exchange, key: string, path: string): Promise<void> => {
    const exactKey = path.startsWith('/messages') ? 'messages' : undefined
    const upload = () => exchange.readJson(options.maxBodyBytes, exactKey)
    return admission.admit(key, exchange, upload, async (body) => post(body, exchange, key))
  }

  const answerHealth = (exchange: Exchange): void => {
    const { model, embedder, reranker } = options
    if ([model, embedder, reranker].some((each) => each?.info === null)) {
      throw new HttpError(503, 'not_loaded', 'A model is not loaded.')
    }
    exchange.send({ status: 'ok' })
  }

  const route = async (
    request: IncomingMessage,
    response: ServerResponse,
    exchange: Exchange
  ): Promise<void> => {
    checkHost(request, access)
    const origin = checkOrigin(request, access)
    if (origin) allowOrigin(request, response, origin)
    if (request.method === 'OPTIONS') return void response.writeHead(204).end()
    const path = pathOf(request)
    if (path === '/health') return answerHealth(exchange)
    const key = checkKey(request, access)
    const [post, found] = [posts.get(path), gets.get(path)?.()]
    if (post && request.method === 'POST') return answerPost(post, exchange, key, path)
    if (found && request.method === 'GET') return exchange.send(found)
    if (!post && !found)
      throw new HttpError(404, 'not_found', `There is nothing at ${show(request.url)}.`)
    const method = post ? 'POST' : 'GET'
    response.setHeader('allow', method)
    throw new HttpError(405, 'method_not_allowed', `Expected ${method} for ${path}.`)
  }

  return async (request, response) => {
    const [start, path] = [performance.now(), pathOf(request)]
    const isAnthropic = path.startsWith('/messages') || 'anthropic-version' in request.headers
    const exchange = new Exchange(request, response)
    await route(request, response, exchange).catch((error) =>
      exchange.fail(httpErrorOf(error), isAnthropic ? anthropicError : openAiError)
    )
    const isKnown = posts.has(path) || gets.has(path) || path === '/health'
    const name = `${request.method} ${isKnown ? path : '(another path)'}`
    log?.(logLineOf(name, response.statusCode, exchange, performance.now() - start))
  }
}
