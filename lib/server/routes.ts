// What is at each path, and which model a request gets.
import { show } from '../core/errors'
import type { JsonObject } from '../core/json'
import { wordOf } from '../options/kinds'
import { scopeOf } from './access'
import { Call, type Served } from './call'
import { chat } from './chat'
import { completions } from './completions'
import { type EmbeddingModel, embeddings, rerank } from './embeddings'
import { HttpError } from './errors'
import type { Exchange } from './exchange'
import { countTokens, messages } from './messages'
import type { readHandlerOptions } from './options'
import { responses } from './responses'

export type Post = (body: JsonObject, exchange: Exchange, key: string) => Promise<void>

export interface Routes {
  posts: Map<string, Post>
  gets: Map<string, () => object>
}

function noModel(flag: string): HttpError {
  return new HttpError(404, 'model_not_found', `The server has no model for this. See ${flag}.`)
}

/** With one model, any name gets it. A request without a name gets the first. */
function chosenOf(served: Served[], name: unknown): Served {
  const [first] = served
  if (first === undefined) throw noModel('--model')
  if (served.length === 1 || !name) return first
  const chosen =
    served.find(({ id }) => id === name) ?? served.find(({ id }) => wordOf(id) === wordOf(name))
  if (chosen) return chosen
  const names = served.map(({ id }) => show(id)).join(', ')
  throw new HttpError(404, 'model_not_found', `The model ${show(name)} is not one of ${names}.`)
}

type Listed = Pick<Served, 'id'> & Partial<Pick<Served, 'context'>>

/** With the fields of OpenAI's list and of Anthropic's, and the context as vLLM and OpenRouter name it. */
function listingsOf(models: Listed[]): [string, () => object][] {
  const now = new Date()
  const entryOf = ({ id, context }: Listed): object => {
    const tokens = context?.()
    return {
      ...{ id, object: 'model', created: Math.floor(now.getTime() / 1000), owned_by: 'thinkcap' },
      ...{ type: 'model', display_name: id, created_at: now.toISOString() },
      ...{ max_input_tokens: tokens, max_model_len: tokens, context_length: tokens }
    }
  }
  const ends = { has_more: false, first_id: models[0]?.id, last_id: models.at(-1)?.id }
  const pages = models.flatMap((model) =>
    [model.id, encodeURIComponent(model.id)].map((name): [string, () => object] => [
      `/models/${name}`,
      () => entryOf(model)
    ])
  )
  return [['/models', () => ({ object: 'list', data: models.map(entryOf), ...ends })], ...pages]
}

export function routesOf(options: ReturnType<typeof readHandlerOptions>): Routes {
  const { model, models, embedder, reranker, ids, budget } = options
  const single: Served[] = model
    ? [
        {
          id: ids?.model ?? 'model',
          context: () => model.info?.contextPerRun,
          use: (action) => action(model)
        }
      ]
    : []
  const served = models?.served ?? single
  const embedding = embedder && { model: embedder, id: ids?.embedder ?? 'embedder' }
  const ranking = reranker && { model: reranker, id: ids?.reranker ?? 'reranker' }

  const chatting =
    (answer: (call: Call) => Promise<void>): Post =>
    (body, exchange, key) => {
      const chosen = chosenOf(served, body.model)
      exchange.outcome.model = chosen.id
      return answer(new Call(body, exchange, chosen, scopeOf(key, body), budget))
    }
  const encoding =
    (chosen: EmbeddingModel | undefined, flag: string, answer: typeof rerank): Post =>
    (body, exchange) => {
      if (chosen === undefined) throw noModel(flag)
      exchange.outcome.model = chosen.id
      return answer(chosen, body, exchange)
    }
  return {
    posts: new Map([
      ['/chat/completions', chatting(chat)],
      ['/completions', chatting(completions)],
      ['/responses', chatting(responses)],
      ['/messages', chatting(messages)],
      ['/messages/count_tokens', chatting(countTokens)],
      ['/embeddings', encoding(embedding, '--embedder', embeddings)],
      ['/rerank', encoding(ranking ?? embedding, '--reranker', rerank)]
    ]),
    gets: new Map(listingsOf([...served, embedding, ranking].filter((each) => each !== undefined)))
  }
}
