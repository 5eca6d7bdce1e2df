// The models that are in the cache.
import { LlmError } from '../core/errors'
import type { HubName } from '../options/hub-name'
import { chooseFiles, firstShards, modelsAmong, namesExactly, shardsOf } from './choice'
import { RepoCache, reposIn, sizeOf } from './repo-cache'

/** A model in the cache. */
export interface Downloaded {
  /** The model's name, as `files.model`, `pull` and `remove` take it. */
  name: string
  /** The paths of the model's files. */
  paths: string[]
  /** The size of the model's files together. */
  bytes: number
}

type FilesOf = (cache: RepoCache, commit: string) => string[]

const presentFiles: FilesOf = (cache, commit) => cache.filesOf(commit)

/** With the shards that are missing, as a download that was given up still takes room. */
const begunFiles: FilesOf = (cache, commit) => [...new Set(cache.filesOf(commit).flatMap(shardsOf))]

/** The files that a name stands for, without asking the hub. */
export function findCached(
  cache: RepoCache,
  name: HubName,
  filesOf = presentFiles
): { commit: string; files: string[] } | null {
  for (const commit of cache.commitsFor(name.revision)) {
    const files = chooseFiles(name, filesOf(cache, commit))
    if (Array.isArray(files)) return { commit, files }
  }
  return null
}

function pathsOf(cache: RepoCache, commit: string, files: string[]): string[] {
  return files.map((file) => cache.pathOf(commit, file)).filter((path) => sizeOf(path) >= 0)
}

function downloadsOf(cache: RepoCache, repo: string): Downloaded[] {
  return cache.commits().flatMap((commit) =>
    firstShards(begunFiles(cache, commit)).map((choice) => {
      const usual = findCached(cache, { repo, revision: 'main', choice }, begunFiles)
      const revision = usual?.commit === commit ? '' : `@${commit}`
      const paths = pathsOf(cache, commit, shardsOf(choice))
      const bytes = paths.reduce((sum, file) => sum + sizeOf(file), 0)
      return { name: `hf:${repo}${revision}:${choice}`, paths, bytes }
    })
  )
}

export function listDownloads(cacheDir: string): Downloaded[] {
  return reposIn(cacheDir).flatMap((repo) => downloadsOf(new RepoCache(cacheDir, repo), repo))
}

/** Removes the one model that the name stands for, and returns the paths that it had. */
export function removeDownload(cacheDir: string, name: HubName): string[] {
  const cache = new RepoCache(cacheDir, name.repo)
  const models = cache
    .commitsFor(name.revision)
    .flatMap((commit) => modelsAmong(begunFiles(cache, commit)))
  // Without a choice, loading prefers the usual quantization. Removing must not guess.
  const isAmbiguous = name.choice === '' && new Set(models).size > 1
  const found = isAmbiguous ? null : findCached(cache, name, begunFiles)
  if (!found?.files.every((file) => /\.gguf$/i.test(file) && namesExactly(name, file))) {
    const known = downloadsOf(cache, name.repo).map((each) => each.name)
    const advice =
      known.length > 0 ? `Name one of: ${known.join(', ')}.` : 'None of its models is downloaded.'
    throw new LlmError(
      'INVALID_ARGUMENT',
      `That is not one downloaded model of ${name.repo}. ${advice}`
    )
  }
  const paths = pathsOf(cache, found.commit, found.files)
  for (const path of paths) cache.remove(path)
  return paths
}
