// The options of an Embedder, and of its calls.
import { invalid } from '../core/errors'
import { checkLimit } from '../core/limits'
import type { Signal } from '../core/types'
import type { Pooling } from '../protocol/loading'
import { LOADING } from './config'
import { HUB } from './hub'
import { boolean, callback, integer, oneOf, signal } from './kinds'
import { type LlmOptions, logger, type ModelSettings, paths } from './model'
import { defaultsOf, type InputOf, nested, readOptions, type Table } from './table'

const { device, backend, gpu_layers, main_gpu, split_mode, tensor_split } = LOADING
const { openclCacheDir, threads, load_mode, verbosity } = LOADING

const CONFIG = {
  ...{ device, backend, gpu_layers, main_gpu, split_mode, tensor_split },
  ...{ openclCacheDir, threads, load_mode, verbosity },
  /**
   * The most tokens in a text. 0 means the size that the model was trained with. The default is
   * 2,048, or the trained size if that is less.
   */
  ctx_size: { kind: integer(0, 2 ** 16) },
  /** How the tokens of a text are pooled into one vector. By default the model's file says how. */
  pooling: { kind: oneOf('mean', 'cls', 'last', 'rank') }
} satisfies Table

/**
 * The settings of an {@link Embedder}. It has two keys of its own:
 *
 * - `ctx_size` is the most tokens in a text, and 0 means the size that the model was trained with.
 *   The default is 2,048, or the trained size if that is less.
 * - `pooling` overrides how the tokens of a text become one result. It is `'mean'`, `'cls'`,
 *   `'last'` or `'rank'`. It is required to load a chat model as an embedder.
 *
 * The other keys mean what they do in [a language model's `config`](docs/options.md#config):
 * `device`, `backend`, `gpu_layers`, `main_gpu`, `split_mode`, `tensor_split`, `openclCacheDir`,
 * `threads`, `load_mode` and `verbosity`.
 *
 * @category Embeddings
 */
export type EmbedderConfig = InputOf<typeof CONFIG>

/**
 * The options of `new Embedder()`.
 *
 * @category Embeddings
 */
export interface EmbedderOptions extends Pick<LlmOptions, 'hub' | 'logger'> {
  /** The model's file. */
  files: {
    /** The path of a GGUF file, or a [name on the hub](docs/models.md#models-by-name). */
    model: string | readonly string[]
  }
  /** The model's settings. */
  config?: EmbedderConfig | undefined
}

/**
 * The options of `embed` and `rank`.
 *
 * @category Embeddings
 */
export interface EmbedOptions {
  /**
   * Cuts off the end of a text that is too long. Without this option, such a text fails with
   * `CONTEXT_OVERFLOW`.
   */
  truncate?: boolean | undefined
  /** Cancels the call, which then rejects with `CANCELLED`. */
  signal?: Signal | undefined
  /** Is called with the number of tokens that were evaluated, before the call resolves. */
  onTokens?: ((tokens: number) => void) | undefined
}

const EMBEDDER = {
  files: { kind: nested({ model: { kind: paths } }) },
  config: { kind: nested(CONFIG) },
  hub: { kind: nested(HUB) },
  logger: { kind: logger }
} satisfies Table

const CALL = {
  truncate: { kind: boolean },
  signal: { kind: signal },
  onTokens: { kind: callback<(tokens: number) => void>() }
} satisfies Table

export type EmbedderSettings = ModelSettings & { pooling: Pooling | undefined }

export function readEmbedderOptions(input: unknown): EmbedderSettings {
  const {
    files,
    config = {},
    hub = {},
    logger
  } = readOptions(EMBEDDER, input, "Embedder's options")
  if (files?.model === undefined) throw invalid(paths.expects, 'files.model', undefined)
  const { pooling, ...loading } = config
  return {
    paths: files.model,
    draftPaths: [],
    projectorPath: undefined,
    hub,
    loading: { ...defaultsOf(LOADING), ...loading },
    generation: {},
    logger,
    rejectWhenBusy: false,
    pooling
  }
}

export function readEmbedOptions(input: unknown): EmbedOptions {
  return readOptions(CALL, input, 'the options')
}

/** A reranker reads the query once for each text, so it counts that often. */
export function readTexts(given: unknown, name: string, query = ''): string[] {
  if (!Array.isArray(given)) throw invalid('a list of strings', name, given)
  checkLimit('texts', given.length, name)
  let length = 0
  return Array.from(given, (text: unknown, index) => {
    if (typeof text !== 'string') throw invalid('a string', `${name}[${index}]`, text)
    length += text.length + query.length
    checkLimit('promptLength', length, `characters in the ${name}`)
    return text
  })
}
