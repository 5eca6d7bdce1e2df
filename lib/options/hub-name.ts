// What `hf:owner/repo:Q8_0` means.
import { invalid } from '../core/errors'

export interface HubName {
  repo: string
  revision: string
  /** A quantization or a file's name. Empty for the usual quantization. */
  choice: string
}

const NAME = /^hf:(?:\/\/)?(\w[\w.-]*\/\w[\w.-]*)(?:@(\w[\w.-]*))?(?:[:/](.+))?$/i

export function isHubName(text: string): boolean {
  return /^\s*hf:/i.test(text)
}

/** For where only a name makes sense. */
export const withPrefix = (text: string): string => (isHubName(text) ? text : `hf:${text.trim()}`)

export function parseName(text: unknown): HubName {
  const [, repo, revision = 'main', choice = ''] =
    (typeof text === 'string' && NAME.exec(text.trim())) || []
  if (repo !== undefined) return { repo, revision, choice: choice.trim() }
  throw invalid("'hf:owner/repo:Q8_0' or 'hf:owner/repo:file.gguf'", "a model's name", text)
}
