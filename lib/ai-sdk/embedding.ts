// An Embedder as the SDK's embedding model, and as its reranking model.
import { invalid } from '../core/errors'
import { limits } from '../core/limits'
import { shortened } from '../core/vectors'
import type { Embedder } from '../embedder'
import type { EmbedOptions } from '../options/embedder'
import { untilAborted } from './abort'
import type { EmbeddingModel, RerankingModel } from './sdk'

/**
 * The part of an `Embedder` that the provider uses. A worklet's client of an `Embedder` fits too.
 */
export type EmbedderModel = Pick<Embedder, 'load' | 'embed' | 'rank'>

interface Call {
  abortSignal?: AbortSignal
  providerOptions?: { thinkcap?: object }
}

function identityOf(model: EmbedderModel, modelId = 'local') {
  if (typeof model?.embed !== 'function') throw invalid('an Embedder', 'the model', model)
  return { specificationVersion: 'v4', provider: 'thinkcap', modelId } as const
}

/** Loads the model if it is not yet, and gives an abort the signal's own reason. */
async function perform<Value>(
  model: EmbedderModel,
  { abortSignal: signal, providerOptions }: Call,
  action: (options: EmbedOptions) => Promise<Value>
): Promise<Value> {
  await untilAborted(model.load(), signal)
  return action({ ...providerOptions?.thinkcap, signal }).finally(() => signal?.throwIfAborted())
}

/**
 * Wraps an `Embedder` for the SDK's `embed` and `embedMany`. The SDK reports `modelId` as the
 * model's id, which is `'local'` by default.
 */
export function embeddingModel(
  model: EmbedderModel,
  settings: { modelId?: string } = {}
): EmbeddingModel {
  return {
    ...identityOf(model, settings.modelId),
    // So that a call stays below the limit on characters, with texts as long as most models take.
    maxEmbeddingsPerCall: limits.promptLength / 8000,
    supportsParallelCalls: false,
    async doEmbed(call) {
      const usage = { tokens: 0 }
      const onTokens = (tokens: number): void => void Object.assign(usage, { tokens })
      const vectors = await perform(model, call, (options) =>
        model.embed(call.values, { ...options, onTokens })
      )
      const embeddings = vectors.map((vector) => [...shortened(vector, call.dimensions)])
      return { embeddings, usage, warnings: [] }
    }
  }
}

/**
 * Wraps an `Embedder` for the SDK's `rerank`. The SDK reports `modelId` as the model's id, which is
 * `'local'` by default.
 */
export function rerankingModel(
  model: EmbedderModel,
  settings: { modelId?: string } = {}
): RerankingModel {
  return {
    ...identityOf(model, settings.modelId),
    async doRerank(call) {
      const texts = call.documents.values.map((each) =>
        typeof each === 'string' ? each : JSON.stringify(each)
      )
      const ranked = await perform(model, call, (options) => model.rank(call.query, texts, options))
      return {
        ranking: ranked
          .slice(0, call.topN)
          .map(({ index, score }) => ({ index, relevanceScore: score }))
      }
    }
  }
}
