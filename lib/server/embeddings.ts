// POST /v1/embeddings and POST /v1/rerank
import { invalid, LlmError } from '../core/errors'
import { isObject, type JsonObject, listOf } from '../core/json'
import { shortened } from '../core/vectors'
import type { Embedder } from '../embedder'
import type { EmbedOptions } from '../options/embedder'
import { integer, oneOf } from '../options/kinds'
import type { Exchange } from './exchange'
import { flagAt, read } from './fields'

export interface EmbeddingModel {
  model: Pick<Embedder, 'embed' | 'rank'>
  id: string
}

/** The usage is filled in by the call that gets the options. */
function callOf(body: JsonObject, { signal }: Exchange): { options: EmbedOptions; usage: object } {
  const usage = {}
  const onTokens = (tokens: number): void =>
    void Object.assign(usage, { prompt_tokens: tokens, total_tokens: tokens })
  return { options: { truncate: flagAt(body, 'truncate'), signal, onTokens }, usage }
}

/** LangChain sends the ids of OpenAI's tokenizer, which mean something else to any other model. */
function textsOf(input: unknown): string[] {
  const texts = listOf(input)
  if (!texts.some((each) => typeof each === 'number' || Array.isArray(each)))
    return texts as string[]
  throw new LlmError(
    'INVALID_ARGUMENT',
    'Expected text for input but received token ids. In LangChain, set check_embedding_ctx_length=False.'
  )
}

export async function embeddings(
  { model, id }: EmbeddingModel,
  body: JsonObject,
  exchange: Exchange
): Promise<void> {
  const format = read(oneOf('float', 'base64'), body.encoding_format, 'encoding_format') ?? 'float'
  const { options, usage } = callOf(body, exchange)
  const vectors = await model.embed(textsOf(body.input), options)
  const dimensions = read(integer(1, vectors[0]?.length), body.dimensions, 'dimensions')
  const data = vectors.map((whole, index) => {
    const vector = shortened(whole, dimensions)
    const bytes = Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength)
    return {
      object: 'embedding',
      index,
      embedding: format === 'float' ? [...vector] : bytes.toString('base64')
    }
  })
  exchange.send({ object: 'list', data, model: id, usage })
}

/** In the shape that Cohere, Jina and llama-server share. */
export async function rerank(
  { model, id }: EmbeddingModel,
  body: JsonObject,
  exchange: Exchange
): Promise<void> {
  if (!Array.isArray(body.documents)) throw invalid('a list', 'documents', body.documents)
  const texts: string[] = body.documents.map((each) => (isObject(each) ? each.text : each))
  const count = read(integer(1), body.top_n, 'top_n')
  const { options, usage } = callOf(body, exchange)
  const ranked = await model.rank(body.query as string, texts, options)
  const results = ranked.slice(0, count).map(({ index, score }) => ({
    index,
    relevance_score: score,
    ...(flagAt(body, 'return_documents') && { document: { text: texts[index] } })
  }))
  exchange.send({ object: 'list', results, model: id, usage })
}
