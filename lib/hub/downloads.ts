// The models that are in the cache.
import { LlmError } from '../core/errors'
import type { HubName } from '../options/hub-name'
import { chooseFiles, firstShards, modelsAmong, shardsOf } from './choice'
import { RepoCache, reposIn, sizeOf } from './repo-cache'

export interface Downloaded {
  /** As `load`, `pull` and `remove` take it. */
  name: string
  paths: string[]
  bytes: number
}

/** The files that a name stands for, without asking the hub. */
export function findCached(
  cache: RepoCache,
  name: HubName
): { commit: string; files: string[] } | null {
  for (const commit of cache.commitsFor(name.revision)) {
    const files = chooseFiles(name, cache.filesOf(commit))
    if (Array.isArray(files)) return { commit, files }
  }
  return null
}

function downloadsOf(cache: RepoCache, repo: string): Downloaded[] {
  return cache.commits().flatMap((commit) =>
    firstShards(cache.filesOf(commit)).map((choice) => {
      const isUsual = findCached(cache, { repo, revision: 'main', choice })?.commit === commit
      const paths = shardsOf(choice).map((file) => cache.pathOf(commit, file))
      const bytes = paths.reduce((sum, file) => sum + Math.max(0, sizeOf(file)), 0)
      return { name: `hf:${repo}${isUsual ? '' : `@${commit}`}:${choice}`, paths, bytes }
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
    .flatMap((commit) => modelsAmong(cache.filesOf(commit)))
  // Without a choice, loading prefers the usual quantization. Removing must not guess.
  const isAmbiguous = name.choice === '' && new Set(models).size > 1
  const found = isAmbiguous ? null : findCached(cache, name)
  if (!found?.files.every((file) => /\.gguf$/i.test(file))) {
    const known = downloadsOf(cache, name.repo).map((each) => each.name)
    const advice =
      known.length > 0 ? `Name one of: ${known.join(', ')}.` : 'None of its models is downloaded.'
    throw new LlmError(
      'INVALID_ARGUMENT',
      `That is not one downloaded model of ${name.repo}. ${advice}`
    )
  }
  for (const file of found.files) cache.remove(found.commit, file)
  return found.files.map((file) => cache.pathOf(found.commit, file))
}
