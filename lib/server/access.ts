// Who may use the server. Any web page that the user opens can send requests to a local port.
import { createHash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { isIP } from 'node:net'
import { show } from '../core/errors'
import { HttpError } from './errors'

export interface Access {
  apiKey: string | undefined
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

const allows = (list: string[], value: string): boolean =>
  list.includes('*') || list.includes(value)

/** A page can point a name of its own at this machine, but it cannot choose the `Host` header. */
export function checkHost({ headers, socket }: IncomingMessage, { hosts }: Access): void {
  const name = (headers.host ?? '')
    .toLowerCase()
    .replace(/:\d+$/, '')
    .replace(/^\[|\]$/g, '')
  const isOwnAddress = name === socket.localAddress?.replace(/^::ffff:/, '')
  if (isLoopback(name) || isOwnAddress || allows(hosts, name)) return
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

export function checkKey({ headers }: IncomingMessage, { apiKey }: Access): void {
  if (apiKey === undefined) return
  const given = /^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? ''
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest()
  if (timingSafeEqual(digest(given), digest(apiKey))) return
  throw new HttpError(
    401,
    'invalid_api_key',
    'Expected the API key, as "Authorization: Bearer KEY".'
  )
}
