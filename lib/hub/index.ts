/**
 * Downloads models from Hugging Face, and manages the cache that holds them. See
 * [models by name](docs/models.md#models-by-name).
 *
 * @module hub
 */

import * as fs from 'fs'
import * as path from 'path'
import { LlmError, reasonOf } from '../core/errors'
import { checkWanted } from '../core/trigger'
import type { Signal } from '../core/types'
import { type DownloadProgress, HUB, type HubOptions } from '../options/hub'
import { type HubName, parseName } from '../options/hub-name'
import { boolean, callback, signal } from '../options/kinds'
import { readOptions, type Table } from '../options/table'
import { chooseFiles, modelsAmong, quantizationIn, shardsOf } from './choice'
import { type Downloaded, findCached, listDownloads, removeDownload } from './downloads'
import { RepoCache, sizeOf } from './repo-cache'
import { type HubSettings, settingsOf } from './settings'

export type { Downloaded, DownloadProgress, HubOptions }

/** The options of {@link pull}. */
export interface PullOptions extends HubOptions {
  /** Is called with the progress of the download. */
  onProgress?: ((progress: DownloadProgress) => void) | undefined
  /**
   * Is called when the hub limits the rate of requests, with the seconds that the download will
   * wait.
   */
  onWait?: ((seconds: number) => void) | undefined
  /** Cancels the requests to the hub. */
  signal?: Signal | undefined
  /** Asks the hub for a newer version, even if the model is in the cache. */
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

/** A model that a repository offers. */
export interface RepositoryFile {
  /** The model's name, as `files.model`, `pull` and `Llm.inspect` take it. */
  name: string
  /** The file's path in the repository. For a model in shards, this is the first shard. */
  file: string
  /** The quantization in the file's name, such as `Q4_K_M`. It is empty if the name gives none. */
  quantization: string
  /** The size of the file, or of all its shards together. */
  bytes: number
}

function urlOf(hub: HubSettings, { repo }: HubName, commit: string, file: string): string {
  return `${hub.endpoint}/${repo}/resolve/${commit}/${file.split('/').map(encodeURIComponent).join('/')}`
}

function failureOf(model: string, cause: unknown): LlmError {
  if (cause instanceof LlmError) return cause
  const { status, syscall, code, isDamage } = Object(cause)
  const isDisk = code === 'ENOSPC' || (syscall ?? Object(cause).operation) !== undefined
  const isMissing = [401, 403, 404].includes(status)
  const reason = isDamage ? 'damaged' : isMissing ? 'not-found' : isDisk ? 'disk' : 'network'
  return new LlmError('MODEL_LOAD_FAILED', `Cannot get ${model.trim()}: ${reasonOf(cause)}.`, {
    cause,
    reason
  })
}

function checkOnline(hub: HubSettings): void {
  if (hub.isOffline) throw new Error(`offline mode is on, and it is not in ${hub.cacheDir}`)
}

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
    const job = {
      hub,
      url: urlOf(hub, name, commit, file.path),
      file,
      blob: cache.blobOf(file),
      report
    }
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

/**
 * Downloads a model unless it is in the cache, and gives the paths of its files. `model` is a name
 * such as `hf:Qwen/Qwen3-0.6B-GGUF:Q8_0`.
 */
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
    checkOnline(hub)
    return await fetchModel(hub, cache, name, onProgress)
  } catch (error) {
    throw failureOf(model, error)
  }
}

/** The options of {@link files}. */
export interface RequestOptions extends HubOptions, Pick<PullOptions, 'signal'> {}

function hubFor(options: unknown): HubSettings {
  const { signal, ...given } = readOptions(
    { ...HUB, signal: PULL.signal },
    options,
    "the hub's options"
  )
  checkWanted('download', signal)
  return settingsOf(given, { signal })
}

/**
 * Lists the models that a repository offers, smallest first. `repository` is a name such as
 * `hf:Qwen/Qwen3-0.6B-GGUF`.
 */
export async function files(
  repository: string,
  options?: RequestOptions
): Promise<RepositoryFile[]> {
  const name = parseName(repository)
  const { listingOf } = require('./listing') as typeof import('./listing')
  try {
    const hub = hubFor(options)
    checkOnline(hub)
    const sizes = new Map((await listingOf(hub, name)).files.map(({ path, size }) => [path, size]))
    const revision = name.revision === 'main' ? '' : `@${name.revision}`
    const models = modelsAmong([...sizes.keys()]).map((file) => ({
      name: `hf:${name.repo}${revision}:${file}`,
      file,
      quantization: quantizationIn(file),
      bytes: shardsOf(file).reduce((sum, shard) => sum + (sizes.get(shard) ?? 0), 0)
    }))
    return models.sort((a, b) => a.bytes - b.bytes)
  } catch (error) {
    throw failureOf(repository, error)
  }
}

/** @internal */
export function isDownloaded(model: string): boolean {
  const name = parseName(model)
  return findCached(new RepoCache(hubFor({}).cacheDir, name.repo), name) !== null
}

/** @internal Files that begin as the model's do: those in the cache, or else ones to clean up. */
export async function headersOf(
  model: string,
  options: RequestOptions
): Promise<{ paths: string[]; cleanUp(): void }> {
  const name = parseName(model)
  let folder: string | undefined
  const cleanUp = (): void => {
    if (folder) fs.rmSync(folder, { recursive: true, force: true })
  }
  try {
    const hub = hubFor(options)
    const cache = new RepoCache(hub.cacheDir, name.repo)
    const cached = findCached(cache, name)
    if (cached)
      return { paths: cached.files.map((file) => cache.pathOf(cached.commit, file)), cleanUp }
    checkOnline(hub)
    const { listingOf } = require('./listing') as typeof import('./listing')
    const { fetchHeader } = require('./header') as typeof import('./header')
    const { commit, files } = await listingOf(hub, name)
    const chosen = chooseFiles(
      name,
      files.map((file) => file.path)
    )
    if (chosen instanceof LlmError) throw chosen
    const own = path.join(hub.cacheDir, `.thinkcap-headers-${Math.random().toString(36).slice(2)}`)
    folder = own
    fs.mkdirSync(own, { recursive: true })
    const targetOf = (file: string): string => path.join(own, path.basename(file))
    for (const file of files.filter((each) => chosen.includes(each.path))) {
      await fetchHeader(hub, urlOf(hub, name, commit, file.path), file, targetOf(file.path))
    }
    return { paths: chosen.map(targetOf), cleanUp }
  } catch (error) {
    cleanUp()
    throw failureOf(model, error)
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

/** Lists the GGUF files in the cache. A model in shards is one entry. */
export async function list(options?: HubOptions): Promise<Downloaded[]> {
  return inCache(options, listDownloads)
}

/**
 * Removes the one model that the name stands for from the cache, and gives the paths that it had.
 */
export async function remove(model: string, options?: HubOptions): Promise<string[]> {
  return inCache(options, (cacheDir) => removeDownload(cacheDir, parseName(model)))
}
