// JSON whose long numbers keep their digits. Anthropic's API has a call's arguments as an object, and
// a 19-digit id in one would be rounded. Node 20 has no JSON.rawJSON, so they travel as marked strings.
import { randomUUID } from 'node:crypto'
import { withLongNumbers } from '../core/json'

const MARK = randomUUID()
const MARKED = new RegExp(`"${MARK}([^"]*)"`, 'g')

/** False only if `parseExactly` would give what `JSON.parse` does. */
export const mayHaveLongNumber = (text: string): boolean => /[\d.e+-]{16}/i.test(text)

/** `text` must be valid JSON. */
export function parseExactly(text: string): unknown {
  return JSON.parse(withLongNumbers(text, (digits) => `"${MARK}${digits}"`))
}

export const stringifyExactly = (value: unknown): string =>
  JSON.stringify(value).replace(MARKED, '$1')
