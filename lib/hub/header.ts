// A model's header alone, in a file that is as long as the whole but takes no room for the rest.
import * as fs from 'fs'
import { get, HubError, withRetries } from './client'
import type { RemoteFile } from './listing'
import type { HubSettings } from './settings'

/** The largest vocabularies take a quarter of this. */
const LONGEST_HEADER = 64e6
const CHECK_EVERY = 1 << 19

const [STRING, LIST] = [8, 9]
/** Of each of GGUF's types of value. */
const SIZES = [1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8]

/** Whether the bytes reach to the end of the list of tensors, or are no GGUF at all. */
function holdsHeader(bytes: Buffer): boolean {
  if (bytes.toString('latin1', 0, 4) !== 'GGUF') return true
  let at = 8
  const number = (size: 4 | 8): number => {
    at += size
    if (at > bytes.length) throw new RangeError()
    return bytes.readUInt32LE(at - size)
  }
  const skip = (type: number): void => {
    if (type !== LIST) {
      const size = type === STRING ? number(8) : (SIZES[type] ?? 0)
      at += size
      return
    }
    const [itemType, count] = [number(4), number(8)]
    if (itemType !== STRING) at += count * (SIZES[itemType] ?? 0)
    else for (let item = 0; item < count; item++) skip(STRING)
  }
  try {
    const [tensors, keys] = [number(8), number(8)]
    for (let key = 0; key < keys; key++) {
      skip(STRING)
      skip(number(4))
    }
    for (let tensor = 0; tensor < tensors; tensor++) {
      skip(STRING)
      const dimensions = number(4)
      at += 8 * dimensions + 12 // Its type and offset follow.
    }
  } catch {
    return false
  }
  return at <= bytes.length
}

export async function fetchHeader(
  hub: HubSettings,
  url: string,
  file: RemoteFile,
  target: string
): Promise<void> {
  const range = `bytes=0-${Math.min(file.size, LONGEST_HEADER) - 1}`
  const bytes = await withRetries(hub, () =>
    get(hub, url, { range }, async ({ body }) => {
      let chunks: Uint8Array[] = []
      let [size, checked] = [0, 0]
      for await (const chunk of body) {
        chunks.push(chunk)
        size += chunk.length
        if (size - checked < CHECK_EVERY && size < file.size) continue
        checked = size
        const all = Buffer.concat(chunks)
        if (holdsHeader(all) || size >= Math.min(file.size, LONGEST_HEADER)) return all
        chunks = [all]
      }
      throw new HubError(`${file.path} ended after ${size} bytes`)
    })
  )
  await fs.promises.writeFile(target, bytes)
  await fs.promises.truncate(target, file.size)
}
