// thinkcap/server: OpenAI's API, as a handler for Node's HTTP server. docs/server.md describes it.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { show } from '../core/errors'
import type { JsonObject } from '../core/json'
import { checkHost, checkKey, checkOrigin } from './access'
import { chat } from './chat'
import { completions } from './completions'
import { embeddings, rerank } from './embeddings'
import { HttpError, httpErrorOf } from './errors'
import { Exchange } from './exchange'
import { type HandlerOptions, readHandlerOptions } from './options'

export type { HandlerOptions }

/** It resolves when the reply has been sent, and never rejects. */
export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>

type Endpoint = (body: JsonObject, exchange: Exchange) => Promise<void>

function endpointOf<Served>(
  served: Served | undefined,
  flag: string,
  handle: (served: Served, body: JsonObject, exchange: Exchange) => Promise<void>
): Endpoint {
  return (body, exchange) => {
    if (served) return handle(served, body, exchange)
    throw new HttpError(404, 'model_not_found', `The server has no model for this. See ${flag}.`)
  }
}

function allowOrigin(request: IncomingMessage, response: ServerResponse, origin: string): void {
  const asked = request.headers['access-control-request-headers']
  response.setHeader('access-control-allow-origin', origin).setHeader('vary', 'origin')
  if (asked) response.setHeader('access-control-allow-headers', asked)
}

export function createHandler(options: HandlerOptions): Handler {
  const { model, embedder, reranker, ids, budget, ...settings } = readHandlerOptions(options)
  const access = {
    apiKey: settings.apiKey,
    origins: settings.allowedOrigins,
    hosts: settings.allowedHosts
  }
  const chatting = model && { model, id: ids?.model ?? 'model', budget }
  const embedding = embedder && { model: embedder, id: ids?.embedder ?? 'embedder' }
  const ranking = reranker && { model: reranker, id: ids?.reranker ?? 'reranker' }
  const served = [chatting, embedding, ranking].filter((each) => each !== undefined)
  const created = Math.floor(Date.now() / 1000)
  const listed = served.map(({ id }) => ({ id, object: 'model', created, owned_by: 'thinkcap' }))
  const endpoints = new Map([
    ['/chat/completions', endpointOf(chatting, '--model', chat)],
    ['/completions', endpointOf(chatting, '--model', completions)],
    ['/embeddings', endpointOf(embedding, '--embedder', embeddings)],
    ['/rerank', endpointOf(ranking ?? embedding, '--reranker', rerank)]
  ])
  let unfinished = 0

  const answerGet = (path: string): object | undefined =>
    path === '/models'
      ? { object: 'list', data: listed }
      : listed.find(({ id }) =>
          [id, encodeURIComponent(id)].some((name) => path === `/models/${name}`)
        )

  const answerPost = async (endpoint: Endpoint, exchange: Exchange): Promise<void> => {
    if (unfinished >= settings.maxRequests) {
      throw new HttpError(
        429,
        'queue_full',
        `The server has ${unfinished} unfinished requests. Try again later.`
      )
    }
    unfinished++
    try {
      await endpoint(await exchange.readJson(settings.maxBodyBytes), exchange)
    } finally {
      unfinished--
    }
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
    // Some clients leave out /v1, or add a slash.
    const path = (request.url ?? '')
      .replace(/\?.*/s, '')
      .replace(/^\/+(v1\/)?/, '/')
      .replace(/\/$/, '')
    if (path === '/health') {
      if (served.every(({ model }) => model.info !== null)) return exchange.send({ status: 'ok' })
      throw new HttpError(503, 'not_loaded', 'A model is not loaded.')
    }
    checkKey(request, access)
    const [endpoint, found] = [endpoints.get(path), answerGet(path)]
    if (endpoint && request.method === 'POST') return answerPost(endpoint, exchange)
    if (found && request.method === 'GET') return exchange.send(found)
    if (!endpoint && !found)
      throw new HttpError(404, 'not_found', `There is nothing at ${show(request.url)}.`)
    response.setHeader('allow', endpoint ? 'POST' : 'GET')
    throw new HttpError(
      405,
      'method_not_allowed',
      `Expected ${endpoint ? 'POST' : 'GET'} for ${path}.`
    )
  }

  return async (request, response) => {
    const exchange = new Exchange(request, response)
    await route(request, response, exchange).catch((error) => exchange.fail(httpErrorOf(error)))
  }
}
