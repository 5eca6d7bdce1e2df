import type { ChatModel } from '../chat-model'
import { invalid } from '../core/errors'
import { isObject, listOf } from '../core/json'
import type { Embedder } from '../embedder'
import { GENERATION, type GenerationParams } from '../options/generation'
import { integer, type Kind, text } from '../options/kinds'
import { defaultsOf, nested, readOptions, type SettledOf, type Table } from '../options/table'

/** Loading and unloading the models is up to the app. */
export interface HandlerOptions {
  /** For chats and completions. */
  model?: ChatModel | undefined
  /** For embeddings, and for reranking if there is no `reranker`. */
  embedder?: Embedder | undefined
  reranker?: Embedder | undefined
  /** What clients are told that the models are called. Whatever name a request has is accepted. */
  ids?: { model?: string; embedder?: string; reranker?: string } | undefined
  /** For requests that say nothing about reasoning. By default, the model's own. */
  budget?: GenerationParams['reasoning_budget']
  /** If set, clients must send it as a bearer token. */
  apiKey?: string | undefined
  /** Web pages that may call the server, such as `http://localhost:5173`; or `*`. */
  allowedOrigins?: string | readonly string[] | undefined
  /** Names by which the server may be reached, besides localhost and its own address; or `*`. */
  allowedHosts?: string | readonly string[] | undefined
  /** By default 32,000,000. */
  maxBodyBytes?: number | undefined
  /** Requests that are running or waiting. By default 64. */
  maxRequests?: number | undefined
}

function instance<Model>(expects: string, method: string): Kind<Model, Model> {
  return {
    expects,
    parse: (value) => (isObject(value) && method in value ? (value as Model) : undefined)
  }
}

const names: Kind<string | string[], string[]> = {
  expects: 'a string or a list of strings',
  parse(value) {
    const list = listOf(value)
    if (!list.every((each) => typeof each === 'string')) return undefined
    return list
      .flatMap((each) => each.split(','))
      .map((each) => each.trim().toLowerCase().replace(/\/$/, ''))
  }
}

const key: Kind<string, string> = {
  expects: 'ASCII without spaces',
  parse(value, name) {
    if (typeof value === 'string' && /^[!-~]+$/.test(value.trim())) return value.trim()
    throw invalid(key.expects, name, typeof value) // Never the key itself.
  }
}

const HANDLER = {
  model: { kind: instance<ChatModel>('an Llm', 'run') },
  embedder: { kind: instance<Embedder>('an Embedder', 'embed') },
  reranker: { kind: instance<Embedder>('an Embedder', 'rank') },
  ids: {
    kind: nested({ model: { kind: text }, embedder: { kind: text }, reranker: { kind: text } })
  },
  budget: { kind: GENERATION.reasoning_budget.kind },
  apiKey: { kind: key },
  allowedOrigins: { kind: names, default: [] },
  allowedHosts: { kind: names, default: [] },
  maxBodyBytes: { kind: integer(1, 500_000_000), default: 32_000_000 },
  maxRequests: { kind: integer(1), default: 64 }
} satisfies Table

export function readHandlerOptions(input: unknown): SettledOf<typeof HANDLER> {
  const options = { ...defaultsOf(HANDLER), ...readOptions(HANDLER, input, "the server's options") }
  if (options.model ?? options.embedder ?? options.reranker) return options
  throw invalid('a model, an embedder or a reranker', "the server's options", input)
}
