import { platforms as present, requirePlatforms } from '../shipping/platforms'
import type { Arguments } from './arguments'
import { print } from './terminal'

const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`

export async function platforms({ words: hosts, flags }: Arguments): Promise<void> {
  requirePlatforms(hosts)
  const shown = present().filter(({ host }) => hosts.length === 0 || hosts.includes(host))
  if (flags.json) return print(JSON.stringify(shown))
  for (const { host, bytes, optionalBytes } of shown) {
    const optional = optionalBytes > 0 ? `, and ${megabytes(optionalBytes)} more with Vulkan` : ''
    print(`${host.padEnd(22)}${megabytes(bytes)}${optional}`)
  }
}
