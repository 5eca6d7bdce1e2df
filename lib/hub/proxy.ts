// The usual proxy variables.
import { LlmError } from '../core/errors'
import { env } from './settings'

/** Bare's URL has no `origin`. */
export function originOf(url: URL): string {
  return `${url.protocol}//${url.host}`
}

export function portOf(url: URL): number {
  return Number(url.port) || (url.protocol === 'https:' ? 443 : 80)
}

function isExempt(url: URL): boolean {
  const rules = (env('no_proxy', 'NO_PROXY') ?? '').toLowerCase().split(/[\s,]+/)
  const names = [url.hostname, `${url.hostname}:${portOf(url)}`, url.hostname.replace(/[[\]]/g, '')]
  return rules.some(
    (rule) =>
      rule === '*' || names.some((name) => `.${name}`.endsWith(`.${rule.replace(/^\*?\./, '')}`))
  )
}

export function proxyFor(url: URL): URL | null {
  const name = url.protocol === 'https:' ? 'https_proxy' : 'http_proxy'
  const value = env(name, name.toUpperCase(), 'all_proxy', 'ALL_PROXY')
  if (value === undefined || isExempt(url)) return null
  const address = value.includes('://') ? value : `http://${value}`
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address)
  // The value may hold a password, so it is not shown.
  const message = `Expected an http:// or https:// URL for ${name.toUpperCase()} or ALL_PROXY.`
  throw new LlmError('INVALID_ARGUMENT', message)
}

export function credentialsOf({ username, password }: URL): Record<string, string> {
  if (username === '') return {}
  const pair = Buffer.from(decodeURIComponent(`${username}:${password}`))
  return { 'proxy-authorization': `Basic ${pair.toString('base64')}` }
}
