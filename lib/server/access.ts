// Who may use the server. Any web page that the user opens can send requests to a local port.
import { createHash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { isIP } from 'node:net'
import { show } from '../core/errors'
import { type JsonObject, jsonLength } from '../core/json'
import { HttpError } from './errors'

export interface Access {
  /** Empty if none is needed. */
  keys: string[]
  /** In lower case. `*` stands for any. */
  origins: string[]
  hosts: string[]
}

export function isLoopback(host: string): boolean {
  const address = host
    .toLowerCase()
    .replace(/^\[|\]$/g, '')
    .replace(/^::ffff:/, '')
  return (
    address === 'localhost' ||
    address === '::1' ||
    (isIP(address) === 4 && address.startsWith('127.'))
  )
}

/** How a container names its host. No page can be served from these, as `.internal` is not for sale. */
const CONTAINER_HOSTS = ['host.docker.internal', 'host.containers.internal']

const allows = (list: string[], value: string): boolean =>
  list.includes('*') || list.includes(value)

/** A page can point a name of its own at this machine, but it cannot choose the `Host` header. */
export function checkHost({ headers, socket }: IncomingMessage, { hosts }: Access): void {
  const name = (headers.host ?? '')
    .toLowerCase()
    .replace(/:\d+$/, '')
    .replace(/^\[|\]$/g, '')
  const isOwnAddress = name === socket.localAddress?.replace(/^::ffff:/, '')
  if (isLoopback(name) || isOwnAddress || allows([...hosts, ...CONTAINER_HOSTS], name)) return
  throw new HttpError(
    403,
    'forbidden_host',
    `The host ${show(name)} is not allowed. See --allow-host.`
  )
}

/** Returns the origin of a page that may read the reply, if a page is asking. */
export function checkOrigin({ headers }: IncomingMessage, { origins }: Access): string | undefined {
  const origin = headers.origin?.toLowerCase()
  const isOwn = origin?.replace(/^https?:\/\//, '') === headers.host?.toLowerCase()
  if (origin === undefined || isOwn || allows(origins, origin)) return headers.origin
  throw new HttpError(
    403,
    'forbidden_origin',
    `The origin ${show(origin)} is not allowed. See --allow-origin.`
  )
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest()

/** Returns the key that the client has. OpenAI's clients send it in one header, Anthropic's in another. */
export function checkKey({ headers }: IncomingMessage, { keys }: Access): string {
  if (keys.length === 0) return ''
  const bearer = /^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1]
  const given = [bearer, headers['x-api-key']].map((each) => digest(String(each ?? '')))
  const key = keys.find((each) => given.some((sent) => timingSafeEqual(sent, digest(each))))
  if (key !== undefined) return key
  throw new HttpError(
    401,
    'invalid_api_key',
    'Expected the API key, as "Authorization: Bearer KEY" or "x-api-key: KEY".'
  )
}

/** Claude Code's id is JSON with a new `session_id` at each start. It goes only if more names the user. */
function withoutSession(userId: unknown): unknown {
  try {
    const { session_id, ...rest } = JSON.parse(String(userId))
    return session_id && Object.values(rest).some(Boolean) ? rest : userId
  } catch {
    return userId
  }
}

/** Requests share cached prompts only if their key and all that names their user are the same. */
export function scopeOf(key: string, body: JsonObject): string {
  const { user, safety_identifier, metadata, cache_salt } = body
  const names = [key, user, safety_identifier, withoutSession(Object(metadata).user_id), cache_salt]
  jsonLength(names, "the user's names") // Refuses what is too large or too deep.
  return digest(JSON.stringify(names)).toString('hex')
}
