import type { ChatModel } from '../chat-model'
import { invalid } from '../core/errors'
import { isObject, listOf } from '../core/json'
import type { Embedder } from '../embedder'
import type { ReasoningBudget } from '../options/budget'
import { GENERATION } from '../options/generation'
import { callback, integer, type Kind, text } from '../options/kinds'
import { defaultsOf, nested, readOptions, type SettledOf, type Table } from '../options/table'
import type { ModelPool } from './pool'

/** The options of {@link createHandler}. Loading and unloading the models is up to the app. */
export interface HandlerOptions {
  /** The model that answers chats and completions. */
  model?: ChatModel | undefined
  /** Several models, in place of `model`. The `model` field of a request chooses among them. */
  models?: ModelPool | undefined
  /** The model that gives embeddings. It also reranks if there is no `reranker`. */
  embedder?: Embedder | undefined
  /** The model that reranks. */
  reranker?: Embedder | undefined
  /**
   * The names that clients are told for `model`, `embedder` and `reranker`. A request may use any
   * name.
   */
  ids?: { model?: string; embedder?: string; reranker?: string } | undefined
  /**
   * The reasoning budget for requests that say nothing about reasoning. The default is the model's
   * own.
   */
  budget?: ReasoningBudget | null | undefined
  /**
   * If this is set, a client must send one of these keys. Clients with different keys share no
   * cached prompts.
   */
  apiKey?: string | readonly string[] | undefined
  /** Is called with one line for each request. The line has nothing of the prompt or the reply. */
  log?: ((line: string) => void) | undefined
  /**
   * The origins of the web pages that may call the server, such as `http://localhost:5173`. `*`
   * allows all.
   */
  allowedOrigins?: string | readonly string[] | undefined
  /**
   * The host names by which the server may be reached, besides localhost and its own address. `*`
   * allows all.
   */
  allowedHosts?: string | readonly string[] | undefined
  /** The most bytes in a request's body. The default is 32,000,000. */
  maxBodyBytes?: number | undefined
  /** The most requests of one API key that may be running or waiting. The default is 64. */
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

const keys: Kind<string | string[], string[]> = {
  expects: 'ASCII without spaces, or a list of such',
  parse(value, name) {
    const list = listOf(value).map((each) => (typeof each === 'string' ? each.trim() : ''))
    if (list.length > 0 && list.every((each) => /^[!-~]+$/.test(each))) return list
    throw invalid(keys.expects, name, typeof value) // Never a key itself.
  }
}

/** It stays as it was written, since each run reads it again. */
const budget: Kind<unknown, unknown> = {
  expects: GENERATION.reasoning_budget.kind.expects,
  parse: (value, name) =>
    GENERATION.reasoning_budget.kind.parse(value, name) === undefined ? undefined : value
}

const HANDLER = {
  model: { kind: instance<ChatModel>('an Llm', 'run') },
  models: { kind: instance<ModelPool>('a ModelPool', 'served') },
  embedder: { kind: instance<Embedder>('an Embedder', 'embed') },
  reranker: { kind: instance<Embedder>('an Embedder', 'rank') },
  ids: {
    kind: nested({ model: { kind: text }, embedder: { kind: text }, reranker: { kind: text } })
  },
  budget: { kind: budget },
  apiKey: { kind: keys, default: [] },
  log: { kind: callback<(line: string) => void>() },
  allowedOrigins: { kind: names, default: [] },
  allowedHosts: { kind: names, default: [] },
  maxBodyBytes: { kind: integer(1, 500_000_000), default: 32_000_000 },
  maxRequests: { kind: integer(1), default: 64 }
} satisfies Table

export function readHandlerOptions(input: unknown): SettledOf<typeof HANDLER> {
  const options = { ...defaultsOf(HANDLER), ...readOptions(HANDLER, input, "the server's options") }
  if (options.model && options.models)
    throw invalid('model or models', "the server's options", 'both')
  if (options.model ?? options.models ?? options.embedder ?? options.reranker) return options
  throw invalid('a model, an embedder or a reranker', "the server's options", input)
}
