// From a model's settings to a loaded engine, with any download on the way.

import { guarded, type Log } from './core/logger'
import { checkWanted } from './core/trigger'
import type { ModelInfo } from './core/types'
import type { Engine } from './native/engine'
import type { DownloadProgress } from './options/hub'
import { isHubName } from './options/hub-name'
import type { LoadOptions, ModelSettings } from './options/model'
import { samplingDefaults } from './options/sampling'

interface Loaded {
  info: Omit<ModelInfo, 'sampling'>
  /** What the model's file recommends, unchecked. */
  sampling: Record<string, string>
  /** Every name in the chat template's code. */
  templateNames: string[]
  warnings: string[]
}

/** From llama.cpp's description, such as "Q4_K - Medium", to the name that files have. */
function quantizationOf(description: string): string {
  return description
    .replace(/^(\(guessed\) )?(all )?| - [\d.]+ bpw.*| mix\b/g, '')
    .replace(/ - ([SML])[a-z]+$/, '_$1')
}

/** Of the progress of a load that has to download. */
const DOWNLOAD_SHARE = 0.9

export async function loadInto(
  engine: Engine,
  settings: ModelSettings,
  { signal, ...listeners }: LoadOptions,
  log: Log
): Promise<{ info: ModelInfo; templateNames: string[] }> {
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
      const options = { ...settings.hub, onProgress: report, signal }
      paths.push(...(isHubName(name) ? await pull(name, options) : [name]))
    }
    return [...new Set(paths)] // Each shard's name stands for all of them.
  }

  const paths = await resolve(settings.paths)
  const draftPaths = await resolve(settings.draftPaths)
  const { loading, logger } = settings
  const [projectorPath] = await resolve(settings.projectorPath ? [settings.projectorPath] : [])
  const lora = []
  for (const { path, scale } of loading.lora ?? []) {
    lora.push({ path: (await resolve([path]))[0], scale })
  }
  checkWanted('load', signal)
  const config = {
    ...loading,
    lora,
    flash_attn: loading.flash_attn === 'auto' ? undefined : loading.flash_attn
  }
  const verbosity = logger ? (loading.verbosity ?? 0) : -1
  const loaded = await engine.ask<Loaded>(
    { type: 'load', paths, draftPaths, projectorPath, config, verbosity },
    (update) =>
      update.type === 'progress' && onProgress(downloaded + (1 - downloaded) * update.fraction)
  )
  const { sampling, warnings } = samplingDefaults(loaded.sampling, settings.generation)
  for (const warning of [...loaded.warnings, ...warnings]) log('warn', warning)
  const quantization = quantizationOf(loaded.info.quantization)
  const tools = loaded.info.tools && loading.tools !== false
  const info = { ...loaded.info, quantization, tools, sampling }
  return { info, templateNames: loaded.templateNames }
}
