// Text as people save it: UTF-8, or UTF-16 as Windows and spreadsheets write it. Node only.
import { LlmError } from './errors'

/** Returns a function that takes the text's bytes piece by piece, and then nothing for its end. */
function decoderFor(start: Buffer, name: string): (bytes?: Buffer) => string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[start.toString('hex', 0, 2)] ?? 'utf-8'
  const decoder = new TextDecoder(encoding, { fatal: true })
  return (bytes) => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined })
    } catch {
      throw new LlmError('INVALID_ARGUMENT', `${name} is not UTF-8 text. Save it as UTF-8.`)
    }
  }
}

export function decodeText(bytes: Buffer, name: string): string {
  const decode = decoderFor(bytes, name)
  return (decode(bytes) + decode()).replace(/\r\n?/g, '\n')
}

/** The same for a stream, whose line ends stay as they are. */
export async function* decodeStream(
  stream: AsyncIterable<Buffer>,
  name: string
): AsyncGenerator<string> {
  let decode: ReturnType<typeof decoderFor> | undefined
  for await (const bytes of stream) {
    decode ??= decoderFor(bytes, name)
    yield decode(bytes)
  }
  decode?.()
}
