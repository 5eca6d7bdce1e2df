// JSON whose long numbers keep their digits. `JSON.parse` would round a 19-digit id, and Node 20 has
// no `JSON.rawJSON`, so such numbers pass through `JSON` as marked strings.

const MARK = `\uFDEF${Math.random().toString(36).slice(2)}:`
const MARKED = new RegExp(`"${MARK}([-+.\\deE]+)"`, 'g')
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi

/** False only if `JSON.parse` rounds nothing in the text. */
export const mayHaveLongNumber = (text: string): boolean => /[\d.e+-]{16}/i.test(text)

/** Replaces each number in valid JSON that `JSON.parse` might round. */
export function withLongNumbers(json: string, replace: (digits: string) => string): string {
  const isLongNumber = (token: string): boolean => token.length > 15 && !token.startsWith('"')
  return json.replace(STRING_OR_NUMBER, (token) => (isLongNumber(token) ? replace(token) : token))
}

const marked = (json: string): string => withLongNumbers(json, (digits) => `"${MARK}${digits}"`)

/** For values that are only passed on to `stringifyExactly`. `json` must be valid. */
export function parseExactly(json: string): unknown {
  return JSON.parse(marked(json))
}

export const stringifyExactly = (value: unknown): string =>
  JSON.stringify(value).replace(MARKED, '$1')

function numberOf(digits: string): number | bigint {
  const integer = /^(-?\d+)(\.0+)?$/.exec(digits)?.[1]
  return integer && !Number.isSafeInteger(Number(integer)) ? BigInt(integer) : Number(digits)
}

/** An integer that a number cannot hold becomes a BigInt. `json` must be valid. */
export function parseWithBigInts(json: string): unknown {
  if (!mayHaveLongNumber(json)) return JSON.parse(json)
  return JSON.parse(marked(json), (_, value) =>
    typeof value === 'string' && value.startsWith(MARK) ? numberOf(value.slice(MARK.length)) : value
  )
}

/** `JSON.stringify`, but a BigInt is written as its digits. */
export function stringifyWithBigInts(
  root: unknown,
  replace: (value: unknown, holder: unknown) => unknown
): string {
  let hasBigInt = false
  const json = JSON.stringify(root, function (this: unknown, _, given) {
    const value = replace(given, this)
    if (typeof value !== 'bigint') return value
    hasBigInt = true
    return MARK + value
  })
  return hasBigInt ? json.replace(MARKED, '$1') : json
}
