// From a model's settings to a loaded engine, with any download on the way.

import { guarded, type Log } from './core/logger'
import { checkWanted } from './core/trigger'
import type { EmbedderInfo, ModelInfo } from './core/types'
import type { Engine } from './native/engine'
import type { Command } from './native/messages'
import draftPrior from './native/prior.json'
import { type DownloadProgress, waitMessage } from './options/hub'
import { isHubName } from './options/hub-name'
import type { LoadOptions, ModelSettings } from './options/model'
import { nativeLoadOptions } from './options/native-loading'
import { samplingDefaults } from './options/sampling'
import type { LoadCommand } from './protocol/commands'
import type { EmbedderLoadResult, LoadResult, Pooling, WeightsInfo } from './protocol/loading'

/** From llama.cpp's description, such as "Q4_K - Medium", to the name that files have. */
export function quantizationOf(description: string): string {
  return description
    .replace(/^(\(guessed\) )?(all )?| - [\d.]+ bpw.*| mix\b/g, '')
    .replace(/ - ([SML])[a-z]+$/, '_$1')
}

/** The part of `onProgress` that a download takes up. */
const DOWNLOAD_SHARE = 0.9

type Loading = Omit<LoadCommand, 'type'>

/** Downloads what is given by name, and sends the command that `commandOf` makes. */
async function load<Result extends { weights: WeightsInfo; warnings: string[] }>(
  engine: Engine,
  settings: ModelSettings,
  { signal, ...listeners }: LoadOptions,
  log: Log,
  commandOf: (loading: Loading) => Command
): Promise<Result> {
  const onProgress = guarded(listeners.onProgress ?? (() => {}), log)
  const onDownload = guarded(listeners.onDownload ?? (() => {}), log)
  let downloaded = 0
  const report = (progress: DownloadProgress): void => {
    // A second model's download starts again from nothing, and the fraction must not.
    downloaded = Math.max(downloaded, DOWNLOAD_SHARE * (progress.done / (progress.total || 1)))
    onDownload(progress)
    onProgress(downloaded)
  }
  const resolve = async (names: string[]): Promise<string[]> => {
    if (!names.some(isHubName)) return names
    const { pull } = require('./hub') as typeof import('./hub')
    const paths: string[] = []
    for (const name of names) {
      const onWait = (seconds: number): void => log('warn', waitMessage(seconds))
      const options = { ...settings.hub, onProgress: report, onWait, signal }
      paths.push(...(isHubName(name) ? await pull(name, options) : [name]))
    }
    return [...new Set(paths)] // Each shard's name stands for all of them.
  }

  const paths = await resolve(settings.paths)
  const draftPaths = await resolve(settings.draftPaths)
  const { loading, logger } = settings
  const [projector = ''] = await resolve(settings.projectorPath ? [settings.projectorPath] : [])
  const adapters = []
  for (const { path, scale } of loading.lora ?? []) {
    adapters.push({ path: (await resolve([path]))[0] ?? path, scale })
  }
  checkWanted('load', signal)
  const files = { model_paths: paths, draft_paths: draftPaths, projector_path: projector, adapters }
  const verbosity = logger ? loading.verbosity : -1
  const loaded = await engine.ask<Result>(
    commandOf({ options: nativeLoadOptions(files, loading), verbosity }),
    (update) =>
      update.type === 'progress' && onProgress(downloaded + (1 - downloaded) * update.fraction)
  )
  for (const warning of loaded.warnings) log('warn', warning)
  loaded.weights.quantization = quantizationOf(loaded.weights.quantization)
  return loaded
}

export async function loadLlm(
  engine: Engine,
  settings: ModelSettings,
  options: LoadOptions,
  log: Log
): Promise<{ info: ModelInfo; templateNames: string[] }> {
  const commandOf = (loading: Loading): Command => ({
    type: 'load',
    ...loading,
    options: { ...loading.options, draft_prior: draftPrior.join('') }
  })
  const loaded = await load<LoadResult>(engine, settings, options, log, commandOf)
  const { sampling, warnings } = samplingDefaults(loaded.sampling, settings.generation)
  for (const warning of warnings) log('warn', warning)
  if (settings.loading.speculative === 'mtp' && loaded.info.speculative !== 'mtp') {
    log(
      'warn',
      `The model has no head for multi-token prediction, so speculative is '${loaded.info.speculative}'.`
    )
  }
  const tools = loaded.info.tools && settings.loading.tools
  const info = { ...loaded.weights, ...loaded.info, tools, sampling }
  return { info, templateNames: loaded.templateNames }
}

export async function loadEmbedder(
  engine: Engine,
  settings: ModelSettings & { pooling: Pooling | undefined },
  options: LoadOptions,
  log: Log
): Promise<EmbedderInfo> {
  const { pooling } = settings
  const commandOf = (loading: Loading): Command => ({ type: 'load-embedder', ...loading, pooling })
  const { weights, info } = await load<EmbedderLoadResult>(
    engine,
    settings,
    options,
    log,
    commandOf
  )
  return { ...weights, ...info }
}
