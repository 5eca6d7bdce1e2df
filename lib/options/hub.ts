import { boolean, type Kind, path, text } from './kinds'
import type { Table } from './table'

/**
 * The [settings for downloads](docs/models.md#settings). Each option overrides an environment
 * variable, because a mobile app cannot set those.
 *
 * @category Models
 */
export interface HubOptions {
  /**
   * The folder that holds downloaded models. It overrides `HF_HUB_CACHE`. The default is
   * `~/.cache/huggingface/hub`.
   */
  cacheDir?: string | undefined
  /** The hub's URL. It overrides `HF_ENDPOINT`. The default is `https://huggingface.co`. */
  endpoint?: string | undefined
  /**
   * An access token for the hub. It overrides `HF_TOKEN`. The default is the token that
   * `hf auth login` saved.
   */
  token?: string | undefined
  /** Uses only the cache, and never the network. It overrides `HF_HUB_OFFLINE`. */
  offline?: boolean | undefined
}

/**
 * The progress of a download.
 *
 * @category Models
 */
export interface DownloadProgress {
  /** The file that is being downloaded. */
  file: string
  /** The bytes that have arrived, of all the files together. */
  done: number
  /** The bytes to download, of all the files together. */
  total: number
}

export function waitMessage(seconds: number): string {
  return `The hub is limiting requests. Trying again in ${seconds} s.`
}

export const endpoint: Kind<string, string> = {
  expects: "a URL such as 'https://huggingface.co'",
  parse(value) {
    const url = typeof value === 'string' ? value.trim().replace(/\/+$/, '') : ''
    return /^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/i.test(url) ? url : undefined
  }
}

export const HUB = {
  cacheDir: { kind: path },
  endpoint: { kind: endpoint },
  token: { kind: text },
  offline: { kind: boolean }
} satisfies Table
