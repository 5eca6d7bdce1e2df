// The options and the environment, read as Hugging Face's own clients read them.
import * as fs from 'fs'
import * as os from 'os'
import * as path from 'path'
import { invalid, LlmError } from '../core/errors'
import type { Signal } from '../core/types'
import { endpoint, type HubOptions } from '../options/hub'
import { boolean, numberOf } from '../options/kinds'

export interface HubSettings {
  cacheDir: string
  endpoint: string
  token: string
  isOffline: boolean
  /** How long a server may stay silent, in milliseconds. */
  timeout: number
  signal: Signal | undefined
  onWait(seconds: number): void
}

/** The first of these variables that is not blank. */
export function env(...names: string[]): string | undefined {
  const { getEnv } = os as { getEnv?: (name: string) => string | undefined } // Bare's.
  return names.map((name) => (getEnv ? getEnv(name) : process.env[name])?.trim()).find(Boolean)
}

function folderIn(...names: string[]): string | undefined {
  return env(...names)?.replace(/^~(?=$|[\\/])/, () => os.homedir())
}

function home(): string {
  const caches = (): string => folderIn('XDG_CACHE_HOME') ?? path.join(os.homedir(), '.cache')
  return folderIn('HF_HOME') ?? path.join(caches(), 'huggingface')
}

/** What `hf auth login` stored. */
function savedToken(): string {
  try {
    return fs.readFileSync(folderIn('HF_TOKEN_PATH') ?? path.join(home(), 'token'), 'utf8')
  } catch {
    return ''
  }
}

export function settingsOf(
  options: HubOptions,
  { signal, onWait = () => {} }: Partial<Pick<HubSettings, 'signal' | 'onWait'>> = {}
): HubSettings {
  const address = options.endpoint ?? env('HF_ENDPOINT') ?? 'https://huggingface.co'
  const url = endpoint.parse(address, 'HF_ENDPOINT')
  if (url === undefined) throw invalid(endpoint.expects, 'HF_ENDPOINT', address)
  const token = (options.token ?? env('HF_TOKEN') ?? savedToken()).trim()
  if (/[^!-~]/.test(token)) {
    throw new LlmError('INVALID_ARGUMENT', 'Expected a hub token of ASCII without spaces.')
  }
  const seconds = numberOf(env('HF_HUB_DOWNLOAD_TIMEOUT'))
  return {
    cacheDir: path.resolve(
      options.cacheDir ??
        folderIn('HF_HUB_CACHE', 'HUGGINGFACE_HUB_CACHE') ??
        path.join(home(), 'hub')
    ),
    endpoint: url,
    token,
    isOffline: options.offline ?? boolean.parse(env('HF_HUB_OFFLINE'), '') ?? false,
    timeout: 1000 * (seconds > 0 ? Math.min(seconds, 86_400) : 30),
    signal,
    onWait
  }
}
