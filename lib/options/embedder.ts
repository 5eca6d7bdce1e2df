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
   * The most tokens in a text; 0 is as trained. By default 2,048, or as trained if that is less.
   */
  ctx_size: { kind: integer(0, 2 ** 16) },
  /** Overrides how the model pools a text's tokens into one vector. */
  pooling: { kind: oneOf('mean', 'cls', 'last', 'rank') }
} satisfies Table

export interface EmbedderOptions extends Pick<LlmOptions, 'hub' | 'logger'> {
  files: Pick<LlmOptions['files'], 'model'>
  config?: InputOf<typeof CONFIG> | undefined
}

export interface EmbedOptions {
  /** Cut off the end of a text that is too long, rather than fail with `CONTEXT_OVERFLOW`. */
  truncate?: boolean | undefined
  /** Cancels the call, which then rejects with `CANCELLED`. */
  signal?: Signal | undefined
  /** Gets the number of tokens that were evaluated, before the call resolves. */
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
