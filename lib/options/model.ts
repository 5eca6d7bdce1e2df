import { invalid, LlmError } from '../core/errors'
import { isObject, listOf } from '../core/json'
import type { Logger } from '../core/logger'
import type { Signal } from '../core/types'
import { CONFIG, type Config, LOADING, type LoadingValues } from './config'
import { GENERATION, type GenerationValues, settle } from './generation'
import { type DownloadProgress, HUB, type HubOptions } from './hub'
import { isHubName, parseName } from './hub-name'
import { boolean, callback, type Kind, path, signal } from './kinds'
import { defaultsOf, nested, readOptions, type Table } from './table'

/**
 * The options of `new Llm()`.
 *
 * @category Models
 */
export interface LlmOptions {
  /** The model's files. */
  files: {
    /**
     * The path of a GGUF file, or a [name on the hub](docs/models.md#models-by-name) such as
     * `hf:owner/repo:Q8_0`. For a model in shards, give any one shard or a list of all.
     */
    model: string | readonly string[]
    /**
     * A smaller model of the same family, which [guesses tokens ahead](docs/speculation.md) for the
     * model to check.
     */
    draftModel?: string | readonly string[] | undefined
    /**
     * The model's projector ("mmproj") file, which lets it take [images or sound](docs/images.md).
     */
    projectionModel?: string | undefined
  }
  /** The model's settings, and the defaults for its runs. */
  config?: Config | undefined
  /** Where and how a model that is given by name is downloaded. */
  hub?: HubOptions | undefined
  /** Receives warnings and other log messages. Without a logger, the package prints nothing. */
  logger?: Logger | null | undefined
  /** Further defaults. */
  opts?:
    | {
        /** Is accepted and has no effect, as every run has stats. */
        stats?: boolean
        /** The default for the run option `rejectWhenBusy`. */
        rejectWhenBusy?: boolean
      }
    | undefined
}

/**
 * The options of `load`.
 *
 * @category Models
 */
export interface LoadOptions {
  /** Is called with the load's progress, as a fraction that rises to 1. */
  onProgress?: ((fraction: number) => void) | undefined
  /**
   * Is called with the progress of a download, while a model that is given by name is downloaded.
   */
  onDownload?: ((progress: DownloadProgress) => void) | undefined
  /** Cancels the load. */
  signal?: Signal | undefined
}

/**
 * The options of `Llm.inspect()`. Pass the settings that you mean to load the model with.
 *
 * @category Devices and files
 */
export interface InspectOptions extends Pick<LlmOptions, 'config' | 'hub'> {
  /** The model's projector file, which counts towards the memory that is needed. */
  projectionModel?: string | undefined
  /** Cancels the requests to the hub. */
  signal?: Signal | undefined
}

/**
 * The options of `Llm.doctor()`.
 *
 * @category Devices and files
 */
export interface DoctorOptions extends Pick<LlmOptions, 'config' | 'hub'> {
  /** A model to load and time on each device that passes its check. */
  model?: string | readonly string[] | undefined
}

export const paths: Kind<string | string[], string[]> = {
  expects: 'a file path or a list of them',
  parse(value, name) {
    const list = listOf(value)
    const valid = list.flatMap((each) => path.parse(each, name) ?? [])
    for (const each of valid) if (isHubName(each)) parseName(each)
    return valid.length > 0 && valid.length === list.length ? valid : undefined
  }
}

export const logger: Kind<Logger, Logger> = {
  expects: 'an object like console',
  parse: (value) => (isObject(value) || typeof value === 'function' ? (value as Logger) : undefined)
}

const MODEL = {
  files: {
    kind: nested({
      model: { kind: paths },
      draftModel: { kind: paths },
      projectionModel: { kind: path }
    })
  },
  config: { kind: nested(CONFIG) },
  hub: { kind: nested(HUB) },
  logger: { kind: logger },
  opts: { kind: nested({ stats: { kind: boolean }, rejectWhenBusy: { kind: boolean } }) }
} satisfies Table

const LOAD = {
  onProgress: { kind: callback<(fraction: number) => void>() },
  onDownload: { kind: callback<(progress: DownloadProgress) => void>() },
  signal: { kind: signal }
} satisfies Table

export interface ModelSettings {
  paths: string[]
  draftPaths: string[]
  projectorPath: string | undefined
  hub: HubOptions
  loading: LoadingValues
  generation: GenerationValues
  logger: Logger | undefined
  rejectWhenBusy: boolean
}

function keysIn(table: Table, values: object): object {
  return Object.fromEntries(Object.entries(values).filter(([key]) => key in table))
}

function draftPathsOf(given: string[] | undefined, speculative: string | undefined): string[] {
  if (speculative === 'draft' && !given) throw invalid(paths.expects, 'files.draftModel', given)
  if (speculative === 'ngram' && given) {
    const message = "Expected files.draftModel or speculative: 'ngram' but received both."
    throw new LlmError('INVALID_ARGUMENT', message)
  }
  return speculative === 'off' ? [] : (given ?? [])
}

export function readModelOptions(input: unknown): ModelSettings {
  const { files, config = {}, hub = {}, logger, opts } = readOptions(MODEL, input, "Llm's options")
  if (files?.model === undefined) throw invalid(paths.expects, 'files.model', undefined)
  return {
    paths: files.model,
    draftPaths: draftPathsOf(files.draftModel, config.speculative),
    projectorPath: files.projectionModel,
    hub,
    loading: { ...defaultsOf(LOADING), ...keysIn(LOADING, config) },
    generation: settle(keysIn(GENERATION, config)),
    logger,
    rejectWhenBusy: opts?.rejectWhenBusy ?? false
  }
}

export function readInspectOptions(
  model: unknown,
  input: unknown
): ModelSettings & Pick<InspectOptions, 'signal'> {
  const table = {
    config: MODEL.config,
    hub: MODEL.hub,
    projectionModel: { kind: path },
    signal: LOAD.signal
  }
  const {
    projectionModel,
    signal,
    config = {},
    hub = {}
  } = readOptions(table, input, "inspect's options")
  const settings = readModelOptions({ files: { model, projectionModel } })
  return { ...settings, hub, signal, loading: { ...settings.loading, ...keysIn(LOADING, config) } }
}

/** Without a model, `paths` is empty. */
export function readDoctorOptions(input: unknown): ModelSettings {
  const table = { model: { kind: paths }, config: MODEL.config, hub: MODEL.hub }
  const { model = [], config = {}, hub = {} } = readOptions(table, input, "doctor's options")
  return {
    paths: model,
    draftPaths: [],
    projectorPath: undefined,
    hub,
    loading: { ...defaultsOf(LOADING), ...keysIn(LOADING, config) },
    generation: settle({}),
    logger: undefined,
    rejectWhenBusy: false
  }
}

export function readLoadOptions(input: unknown): LoadOptions {
  return readOptions(LOAD, input, "load's options")
}
