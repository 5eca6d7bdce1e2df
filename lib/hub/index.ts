// thinkcap/hub: models by name. docs/models.md describes it.
import { LlmError, reasonOf } from '../core/errors'
import { checkWanted } from '../core/trigger'
import type { Signal } from '../core/types'
import { type DownloadProgress, HUB, type HubOptions } from '../options/hub'
import { type HubName, parseName } from '../options/hub-name'
import { boolean, callback, signal } from '../options/kinds'
import { readOptions, type Table } from '../options/table'
import { chooseFiles } from './choice'
import { type Downloaded, findCached, listDownloads, removeDownload } from './downloads'
import { RepoCache, sizeOf } from './repo-cache'
import { type HubSettings, settingsOf } from './settings'

export type { Downloaded, DownloadProgress, HubOptions }

export interface PullOptions extends HubOptions {
  onProgress?: ((progress: DownloadProgress) => void) | undefined
  /** Is called when the hub limits our requests, with the seconds that the download will wait. */
  onWait?: ((seconds: number) => void) | undefined
  signal?: Signal | undefined
  /** Ask the hub for a newer version even if the model is in the cache. */
  update?: boolean | undefined
}

type OnProgress = PullOptions['onProgress']

const PULL = {
  ...HUB,
  onProgress: { kind: callback<OnProgress>() },
  onWait: { kind: callback<(seconds: number) => void>() },
  signal: { kind: signal },
  update: { kind: boolean }
} satisfies Table

async function fetchModel(
  hub: HubSettings,
  cache: RepoCache,
  name: HubName,
  onProgress: OnProgress
): Promise<string[]> {
  // A model in the cache needs none of the network's modules.
  const { gatedError, listingOf } = require('./listing') as typeof import('./listing')
  const { download, locked, removeOutdatedPartials } =
    require('./download') as typeof import('./download')

  const { commit, files } = await listingOf(hub, name)
  const paths = chooseFiles(
    name,
    files.map((file) => file.path)
  )
  if (paths instanceof LlmError) throw paths
  const isThere = (file: (typeof files)[number]): boolean =>
    sizeOf(cache.pathOf(commit, file.path)) === file.size
  const missing = files.filter((file) => paths.includes(file.path) && !isThere(file))
  if (missing.some((file) => file.oid === '')) throw gatedError(name)
  if (name.revision === 'main') removeOutdatedPartials(cache, files)
  const total = missing.reduce((sum, file) => sum + file.size, 0)
  let before = 0
  let shown = -1
  for (const file of missing) {
    const report = (bytes: number): void => {
      if (before + bytes <= shown) return // It never runs backwards.
      shown = before + bytes
      onProgress?.({ file: file.path, done: shown, total })
    }
    const resource = file.path.split('/').map(encodeURIComponent).join('/')
    const url = `${hub.endpoint}/${name.repo}/resolve/${commit}/${resource}`
    const job = { hub, url, file, blob: cache.blobOf(file), report }
    await locked(cache.lockOf(file), job, async () => {
      if (!isThere(file)) await download(job)
      cache.link(commit, file)
    })
    report(file.size)
    before += file.size
  }
  cache.setRef(name.revision, commit)
  return paths.map((file) => cache.pathOf(commit, file))
}

/** The paths of a model's files, which are downloaded unless they are in the cache. */
export async function pull(model: string, options?: PullOptions): Promise<string[]> {
  const name = parseName(model)
  const { onProgress, onWait, signal, update, ...given } = readOptions(
    PULL,
    options,
    "pull's options"
  )
  checkWanted('download', signal)
  try {
    const hub = settingsOf(given, { signal, onWait })
    const cache = new RepoCache(hub.cacheDir, name.repo)
    const cached = update && !hub.isOffline ? null : findCached(cache, name)
    if (cached) return cached.files.map((file) => cache.pathOf(cached.commit, file))
    if (hub.isOffline) throw new Error(`offline mode is on, and it is not in ${hub.cacheDir}`)
    return await fetchModel(hub, cache, name, onProgress)
  } catch (error) {
    if (error instanceof LlmError) throw error
    const message = `Cannot get ${model.trim()}: ${reasonOf(error)}.`
    throw new LlmError('MODEL_LOAD_FAILED', message, { cause: error })
  }
}

function inCache<Value>(options: unknown, action: (cacheDir: string) => Value): Value {
  const { cacheDir } = settingsOf(readOptions(HUB, options, "the hub's options"))
  try {
    return action(cacheDir)
  } catch (error) {
    if (error instanceof LlmError) throw error
    throw new LlmError('CACHE_FAILED', `Cannot use ${cacheDir}: ${reasonOf(error)}.`, {
      cause: error
    })
  }
}

/** The GGUF files in the cache. A model in shards is one entry. */
export async function list(options?: HubOptions): Promise<Downloaded[]> {
  return inCache(options, listDownloads)
}

/** Removes the one model that the name stands for from the cache, and returns its paths. */
export async function remove(model: string, options?: HubOptions): Promise<string[]> {
  return inCache(options, (cacheDir) => removeDownload(cacheDir, parseName(model)))
}
