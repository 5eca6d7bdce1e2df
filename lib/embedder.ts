import { invalid, LlmError } from './core/errors'
import { checkLimit } from './core/limits'
import { guarded, type Log, logTo } from './core/logger'
import { checkWanted, onAbort } from './core/trigger'
import type { EmbedderInfo } from './core/types'
import { afterGpuLoss } from './gpu-loss'
import { Lifecycle } from './lifecycle'
import { loadEmbedder } from './loading'
import { binding } from './native/binding'
import type { Engine } from './native/engine'
import {
  type EmbedderOptions,
  type EmbedOptions,
  readEmbedderOptions,
  readEmbedOptions,
  readTexts
} from './options/embedder'
import type { LoadOptions } from './options/model'
import type { EmbedResult } from './protocol/commands'

/**
 * One document in the result of `rank`.
 *
 * @category Embeddings
 */
export interface Ranked {
  /** The document's index in the list that `rank` was given. */
  index: number
  /**
   * How well the document fits the query. Higher is better. The score is a reranker's logit, or an
   * embedding model's cosine similarity.
   */
  score: number
}

function dot(a: Float32Array, b: Float32Array): number {
  return a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0)
}

/** Outside the class, as an engine that refers to its embedder would keep that from being collected. */
function followGpuLoss(loaded: { engine: Engine; info: EmbedderInfo }, log: Log): void {
  loaded.engine.onGpuLost = (loss) => {
    loaded.info = afterGpuLoss(loaded.info, loss, log)
  }
}

/**
 * An embedding model or a reranker on this device. See [embeddings](docs/embeddings.md).
 *
 * @category Embeddings
 */
export class Embedder {
  readonly #log: Log
  readonly #lifecycle: Lifecycle<{ engine: Engine; info: EmbedderInfo }>
  #unfinished = 0

  /** Checks the options, and throws if one is wrong. No file is touched until `load()`. */
  constructor(options: EmbedderOptions) {
    const settings = readEmbedderOptions(options)
    this.#log = logTo(settings.logger)
    this.#lifecycle = new Lifecycle(this.#log, binding, async (engine, loadOptions) => {
      const log = this.#log
      const loaded = { engine, info: await loadEmbedder(engine, settings, loadOptions, log) }
      followGpuLoss(loaded, log)
      return loaded
    })
  }

  /** Describes the loaded model. It is null while the model is not loaded. */
  get info(): EmbedderInfo | null {
    return this.#lifecycle.current?.info ?? null
  }

  /**
   * Loads the model, and downloads it first if it is given by name and is not in the cache. A
   * second call waits for the same load, and a call on a loaded model does nothing.
   */
  load(options?: LoadOptions): Promise<void> {
    return this.#lifecycle.load(options)
  }

  /** Cancels the load or the unfinished calls, and frees the model's memory. */
  unload(): Promise<void> {
    return this.#lifecycle.unload()
  }

  /**
   * Gives a vector for each text. The vectors are normalised, so the dot product of two is their
   * cosine similarity. A reranker gives no vectors, and fails with `UNSUPPORTED`.
   */
  async embed(texts: readonly string[], options?: EmbedOptions): Promise<Float32Array[]> {
    const checked = readTexts(texts, 'texts')
    const { dimensions, pooling } = this.#lifecycle.required.info
    if (pooling === 'rank') {
      throw new LlmError(
        'UNSUPPORTED',
        'This model is a reranker, and gives no vectors. Use rank().'
      )
    }
    const numbers = await this.#evaluate(undefined, checked, options)
    return checked.map((_, index) => numbers.slice(index * dimensions, (index + 1) * dimensions))
  }

  /** Scores how well each document fits the query, and lists the best first. */
  async rank(
    query: string,
    documents: readonly string[],
    options?: EmbedOptions
  ): Promise<Ranked[]> {
    if (typeof query !== 'string') throw invalid('a string', 'the query', query)
    checkLimit('promptLength', query.length, 'characters in the query')
    const { dimensions, pooling } = this.#lifecycle.required.info
    const texts = readTexts(documents, 'documents', pooling === 'rank' ? query : '')
    let scores: number[]
    if (pooling === 'rank') {
      scores = [...(await this.#evaluate(query, texts, options))]
    } else {
      const numbers = await this.#evaluate(undefined, [...texts, query], options)
      const wanted = numbers.subarray(-dimensions)
      scores = texts.map((_, index) => dot(wanted, numbers.subarray(index * dimensions)))
    }
    return scores.map((score, index) => ({ index, score })).sort((a, b) => b.score - a.score)
  }

  /** Cancels every unfinished call. */
  async cancel(): Promise<void> {
    await this.#lifecycle.current?.engine.cancelAll()
  }

  /** Pauses all calls until `resume()`, and resolves once the model has stopped computing. */
  suspend(): Promise<void> {
    return this.#lifecycle.setSuspended(true)
  }

  /** Lets the calls go on after `suspend()`. */
  resume(): Promise<void> {
    return this.#lifecycle.setSuspended(false)
  }

  /** Calls `unload()`, so that `await using` frees the model. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.unload()
  }

  async #evaluate(
    query: string | undefined,
    texts: string[],
    options: unknown
  ): Promise<Float32Array> {
    const { truncate = false, signal, onTokens } = readEmbedOptions(options)
    const { engine } = this.#lifecycle.required
    checkWanted('call', signal)
    checkLimit('queueLength', this.#unfinished + 1, 'unfinished calls')
    let run = 0
    const unfollow = onAbort(signal, () => void engine.cancel(run))
    this.#unfinished++
    try {
      const { numbers, tokens } = await new Promise<EmbedResult>((resolve, reject) => {
        run = engine.send({ type: 'embed', query, texts, truncate }, { resolve, reject })
      })
      checkWanted('call', signal)
      if (onTokens) guarded(onTokens, this.#log)(tokens)
      // A copy, as a Buffer may begin at any byte of a shared pool.
      return new Float32Array(new Uint8Array(Buffer.from(numbers, 'base64')).buffer)
    } finally {
      this.#unfinished--
      unfollow()
    }
  }
}
