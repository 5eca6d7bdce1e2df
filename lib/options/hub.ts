import { boolean, type Kind, path, text } from './kinds'
import type { Table } from './table'

/** Each stands in for an environment variable, which a mobile app cannot set. */
export interface HubOptions {
  /** `HF_HUB_CACHE` */
  cacheDir?: string | undefined
  /** `HF_ENDPOINT` */
  endpoint?: string | undefined
  /** `HF_TOKEN` */
  token?: string | undefined
  /** `HF_HUB_OFFLINE` */
  offline?: boolean | undefined
}

/** In bytes, for all the files of a model together. */
export interface DownloadProgress {
  file: string
  done: number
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
