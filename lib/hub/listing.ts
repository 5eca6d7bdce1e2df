// What a repository holds, from the hub's API.
import { isObject } from '../core/json'
import type { HubName } from '../options/hub-name'
import { ADVICE, get, HubError, withRetries } from './client'
import type { HubSettings } from './settings'

const MAX_BYTES = 32e6
const MAX_PAGES = 100

export interface RemoteFile {
  path: string
  size: number
  /** The SHA-256 of a large file, or git's SHA-1 of a small one. Empty if the hub hides it. */
  oid: string
}

export interface Listing {
  commit: string
  files: RemoteFile[]
}

/** A gated repository lists its files for anyone, but with asterisks for their checksums. */
export function gatedError({ repo }: HubName): HubError {
  return new HubError(`${repo} is gated${ADVICE[403]}`, 403)
}

function notAHub(hub: HubSettings): HubError {
  return new HubError(`${hub.endpoint} did not answer as a model hub does`, 200)
}

function getJson(hub: HubSettings, url: string): Promise<{ value: unknown; next?: string }> {
  return withRetries(hub, () =>
    get(hub, url, {}, async ({ headers, body }) => {
      const chunks: Uint8Array[] = []
      let size = 0
      for await (const chunk of body) {
        chunks.push(chunk)
        size += chunk.length
        if (size > MAX_BYTES) throw notAHub(hub)
      }
      const next = /<([^>]+)>; *rel="next"/.exec(String(headers.link))?.[1]
      try {
        return { value: JSON.parse(Buffer.concat(chunks).toString()), next }
      } catch {
        throw notAHub(hub) // Such as the login page of a hotel's network.
      }
    })
  )
}

/** Paths and ids become file names, so an entry that could leave the cache is left out. */
function fileOf(entry: unknown): RemoteFile[] {
  if (!isObject(entry) || entry.type === 'directory') return []
  const [path, size] = [String(entry.path), Number(entry.size)]
  const oid = String(isObject(entry.lfs) ? entry.lfs.oid : entry.oid)
  const isSafe = path.split('/').every((part) => /^(?!\.+$)[^\\:\0]+$/.test(part))
  const isWhole = Number.isSafeInteger(size) && /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(oid)
  if (isSafe && /^\*+$/.test(oid)) return [{ path, size, oid: '' }]
  return isSafe && isWhole ? [{ path, size, oid }] : []
}

export async function listingOf(hub: HubSettings, { repo, revision }: HubName): Promise<Listing> {
  const api = `${hub.endpoint}/api/models/${repo}`
  const { value: info } = await getJson(hub, `${api}/revision/${revision}`)
  const commit = isObject(info) ? String(info.sha) : ''
  if (!/^[0-9a-f]{40}$/.test(commit)) throw notAHub(hub)

  let files: RemoteFile[] = []
  let url: string | undefined = `${api}/tree/${commit}?recursive=true`
  for (let page = 0; url !== undefined; page++) {
    const { value, next }: { value: unknown; next?: string } = await getJson(hub, url)
    if (!Array.isArray(value) || page === MAX_PAGES) throw notAHub(hub)
    files = files.concat(value.flatMap(fileOf))
    url = next && new URL(next, url).href
  }
  return { commit, files }
}
