import { LlmError } from './errors'

/** UTF-8, or UTF-16 as Windows and spreadsheets write it. Node only. */
export function decodeText(bytes: Buffer, name: string): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8'
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n')
  } catch {
    throw new LlmError('INVALID_ARGUMENT', `${name} is not UTF-8 text. Save it as UTF-8.`)
  }
}
