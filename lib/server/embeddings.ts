// POST /v1/embeddings and POST /v1/rerank
import { invalid } from '../core/errors'
import { isObject, type JsonObject, listOf } from '../core/json'
import { shortened } from '../core/vectors'
import type { Embedder } from '../embedder'
import type { EmbedOptions } from '../options/embedder'
import { integer, oneOf } from '../options/kinds'
import type { Exchange } from './exchange'

export interface EmbeddingModel {
  model: Pick<Embedder, 'embed' | 'rank'>
  id: string
}

/** The usage is filled in by the call that gets the options. */
function callOf(body: JsonObject, { signal }: Exchange): { options: EmbedOptions; usage: object } {
  const usage = {}
  const onTokens = (tokens: number): void =>
    void Object.assign(usage, { prompt_tokens: tokens, total_tokens: tokens })
  return { options: { truncate: body.truncate === true, signal, onTokens }, usage }
}

function countAt(body: JsonObject, key: string, most?: number): number | undefined {
  const kind = integer(1, most)
  const count = kind.parse(body[key], key)
  if (count === undefined && (body[key] ?? null) !== null)
    throw invalid(kind.expects, key, body[key])
  return count
}

export async function embeddings(
  { model, id }: EmbeddingModel,
  body: JsonObject,
  exchange: Exchange
): Promise<void> {
  const formats = oneOf('float', 'base64')
  const format = formats.parse(body.encoding_format ?? 'float', 'encoding_format')
  if (!format) throw invalid(formats.expects, 'encoding_format', body.encoding_format)
  const { options, usage } = callOf(body, exchange)
  const vectors = await model.embed(listOf(body.input) as string[], options)
  const dimensions = countAt(body, 'dimensions', vectors[0]?.length)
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
  const count = countAt(body, 'top_n')
  const { options, usage } = callOf(body, exchange)
  const ranked = await model.rank(body.query as string, texts, options)
  const results = ranked.slice(0, count).map(({ index, score }) => ({
    index,
    relevance_score: score,
    ...(body.return_documents === true && { document: { text: texts[index] } })
  }))
  exchange.send({ object: 'list', results, model: id, usage })
}
