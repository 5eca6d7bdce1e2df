// The GBNF of the JSON numbers between two bounds.

/** JavaScript writes larger numbers with an exponent, and so does the grammar. */
const LARGEST_PLAIN = 10n ** 21n
/** Enough for an id of 128 bits. */
const LARGEST_INTEGER = 10n ** 40n
const MAX_EXPONENT = 99

/** The next number above `value`, or below it. */
export function neighbour(value: number, direction: 1 | -1): number {
  if (!Number.isFinite(value)) return value
  if (value === 0) return direction * Number.MIN_VALUE
  const bits = new BigInt64Array(Float64Array.of(value).buffer)
  bits[0] = (bits[0] ?? 0n) + BigInt(direction * Math.sign(value))
  return Number(new Float64Array(bits.buffer)[0])
}

/** `value` as it is written, times 10 to the power of `places`. */
function scaled(value: number, places: number, rounding: 'up' | 'down'): bigint {
  const [mantissa = '', exponent] = value.toExponential().split('e')
  const digits = mantissa.replace('.', '')
  const shift = Number(exponent) + places - (digits.length - 1)
  if (shift >= 0) return BigInt(digits) * 10n ** BigInt(shift)
  const unit = 10n ** BigInt(-shift)
  return (BigInt(digits) + (rounding === 'up' ? unit - 1n : 0n)) / unit
}

const choice = (branches: string[]): string => `(${branches.join(' | ')})`

/**
 * The digit strings from `low` to `high`, which are equally long. A point comes after the first
 * `whole` digits, and zeros at the end may be left out.
 */
function digitsBetween(low: string, high: string, whole: number): string {
  if (low === '') return ''
  const [isFromZero, isToNines] = [/^0+$/.test(low), /^9+$/.test(high)]
  if (whole > 0 && isFromZero && isToNines) {
    const places = low.length - whole
    return `[0-9]{${whole}}${places > 0 ? ` ("." [0-9]{1,${places}})?` : ''}`
  }
  const digits =
    isFromZero && isToNines ? `[0-9]{1,${low.length}}` : choice(byFirstDigit(low, high, whole))
  const text = whole === 0 ? `("." ${digits})` : `(${digits})`
  return whole <= 0 && isFromZero ? `${text}?` : text
}

function byFirstDigit(low: string, high: string, whole: number): string[] {
  const [zeros, nines] = ['0'.repeat(low.length - 1), '9'.repeat(low.length - 1)]
  const [lowRest, highRest] = [low.slice(1), high.slice(1)]
  const branch = (first: number, last: number, from: string, to: string): string[] =>
    first > last ? [] : [`[${first}-${last}] ${digitsBetween(from, to, whole - 1)}`]
  const [first, last] = [Number(low[0]), Number(high[0])]
  if (first === last) return branch(first, last, lowRest, highRest)
  const [freeFrom, freeTo] = [first + Number(lowRest !== zeros), last - Number(highRest !== nines)]
  return [
    ...branch(first, freeFrom - 1, lowRest, nines),
    ...branch(freeFrom, freeTo, zeros, nines),
    ...branch(freeTo + 1, last, zeros, highRest)
  ]
}

/** Numbers without an exponent. The bounds are scaled by `places`. */
function plainBetween(low: bigint, high: bigint, places: number): string[] {
  const largest = places > 0 ? LARGEST_PLAIN : LARGEST_INTEGER
  const branches: string[] = []
  for (let whole = 1; 10n ** BigInt(whole) <= largest; whole++) {
    const length = whole + places
    const [least, most] = [whole === 1 ? 0n : 10n ** BigInt(length - 1), 10n ** BigInt(length) - 1n]
    const [from, to] = [low > least ? low : least, high < most ? high : most]
    if (from > to) continue
    if (whole > 1 && from === least && to === most) {
      // All the lengths that the range holds in full share one branch.
      const last = Math.min(`${high + 1n}`.length - 1 - places, `${largest}`.length - 1)
      const fraction = places > 0 ? ` ("." [0-9]{1,${places}})?` : ''
      branches.push(`[1-9] [0-9]{${whole - 1},${last - 1}}${fraction}`)
      whole = last
      continue
    }
    const padded = (bound: bigint): string => `${bound}`.padStart(length, '0')
    branches.push(digitsBetween(padded(from), padded(to), whole))
  }
  return branches
}

/** Numbers such as 6.02e23, with the exponents at which all of them fit. */
function scientificBetween(low: number, high: number): string[] {
  const all = Array.from({ length: 2 * MAX_EXPONENT + 1 }, (_, index) => index - MAX_EXPONENT)
  const fitting = all.filter((each) => Number(`1e${each}`) >= low && Number(`10e${each}`) <= high)
  const exponents = (sign: string, sizes: number[]): string[] => {
    if (sizes.length === 0) return []
    const range = plainBetween(BigInt(Math.min(...sizes)), BigInt(Math.max(...sizes)), 0)
    return [`${sign} "0"? ${choice(range)}`]
  }
  const signed = [
    ...exponents(
      '"-"',
      fitting.filter((each) => each < 0).map((each) => -each)
    ),
    ...exponents(
      '"+"?',
      fitting.filter((each) => each >= 0)
    )
  ]
  return signed.length > 0 ? [`[1-9] ("." [0-9]{1,16})? [eE] ${choice(signed)}`] : []
}

function unsignedBetween(low: number, high: number): string[] {
  // Enough for all 17 digits of the upper bound, within reason.
  const places = 17 + Math.min(24, Math.max(0, -Math.ceil(Math.log10(high))))
  const plain = (bound: number): number => Math.min(bound, Number(LARGEST_PLAIN))
  return [
    ...plainBetween(scaled(plain(low), places, 'up'), scaled(plain(high), places, 'down'), places),
    ...scientificBetween(low, high)
  ]
}

function signedBetween(low: number, high: number, unsigned: typeof unsignedBetween): string | null {
  const positive = high >= 0 ? unsigned(Math.max(low, 0), high) : []
  const negative = low < 0 ? unsigned(Math.max(-high, 0), -low) : []
  const branches = [...positive, ...(negative.length > 0 ? [`"-" ${choice(negative)}`] : [])]
  return branches.length > 0 ? branches.join(' | ') : null
}

/** Both bounds are inclusive. Null if they are too extreme for any number that it can write. */
export function numberRange(low: number, high: number): string | null {
  return signedBetween(low, high, unsignedBetween)
}

/** The same for integers. */
export function integerRange(low: number, high: number): string | null {
  const whole = (bound: number): bigint =>
    bound < LARGEST_INTEGER ? BigInt(bound) : LARGEST_INTEGER
  return signedBetween(low, high, (from, to) => plainBetween(whole(from), whole(to), 0))
}
