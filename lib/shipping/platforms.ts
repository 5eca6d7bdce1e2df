// The binaries that this copy of the package has, for the tools that build an app.
import * as fs from 'node:fs'
import * as path from 'node:path'
import { LlmError } from '../core/errors'

export const PREBUILDS = path.join(__dirname, '..', '..', '..', 'prebuilds')

export interface Platform {
  /** As `bare-link --host` takes it, such as `android-arm64`. */
  host: string
  /** What an app for that platform carries. */
  bytes: number
  /** What it carries only if it asks: Vulkan, on Android. */
  optionalBytes: number
}

function bytesIn(folder: string): number {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : []
  return names.reduce((sum, name) => sum + fs.statSync(path.join(folder, name)).size, 0)
}

export function platforms(): Platform[] {
  const addonOf = (host: string): string => path.join(PREBUILDS, host, 'thinkcap.bare')
  const hosts = fs.existsSync(PREBUILDS) ? fs.readdirSync(PREBUILDS) : []
  return hosts
    .filter((host) => fs.existsSync(addonOf(host)))
    .map((host) => ({
      host,
      bytes: fs.statSync(addonOf(host)).size + bytesIn(path.join(PREBUILDS, host, 'thinkcap')),
      optionalBytes: bytesIn(path.join(PREBUILDS, host, 'optional'))
    }))
}

/** bare-link passes over a missing binary without a word, and the app then fails on the phone. */
export function requirePlatforms(hosts: readonly string[]): void {
  const present = platforms().map(({ host }) => host)
  const missing = hosts.filter((host) => !present.includes(host))
  if (missing.length === 0) return
  throw new LlmError(
    'BACKEND_UNAVAILABLE',
    `This copy of thinkcap has no binary for ${missing.join(', ')}, so an app would fail there. It has ${present.join(', ') || 'none'}. In a clone of thinkcap, run \`npm run phone -- ${missing.join(' ')}\`, and install the tarball that it makes (see docs/guides/phone-app.md).`
  )
}
