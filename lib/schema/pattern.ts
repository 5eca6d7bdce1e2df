// Rewrites a `pattern` in the part of its syntax that GBNF has too: groups, quantifiers, and classes
// that list their characters. addon/schema adds the escapes that a model writes them with.

type Range = readonly [first: number, last: number]

const EVERYTHING: Range[] = [[0, 0x10ffff]]
const DIGIT: Range[] = [[0x30, 0x39]]
const WORD: Range[] = [...DIGIT, [0x41, 0x5a], [0x5f, 0x5f], [0x61, 0x7a]]
const SPACE: Range[] = [
  [0x09, 0x0d],
  [0x20, 0x20],
  [0xa0, 0xa0],
  [0x1680, 0x1680],
  [0x2000, 0x200a],
  [0x2028, 0x2029],
  [0x202f, 0x202f],
  [0x205f, 0x205f],
  [0x3000, 0x3000],
  [0xfeff, 0xfeff]
]
const LINE_BREAK: Range[] = [
  [0x0a, 0x0a],
  [0x0d, 0x0d],
  [0x2028, 0x2029]
]
const SURROGATES: Range[] = [[0xd800, 0xdfff]]

const SHORTHANDS: Record<string, Range[]> = { d: DIGIT, w: WORD, s: SPACE }
const CONTROLS: Record<string, string> = { n: '\n', r: '\r', t: '\t', f: '\f', v: '\v' }

/** The pattern uses something that no grammar can express, such as a look-ahead. */
class Inexpressible extends Error {}

function without(ranges: Range[], removed: Range[]): Range[] {
  return removed.reduce(
    (kept, [from, to]) =>
      kept
        .flatMap(([first, last]): Range[] => [
          [first, Math.min(last, from - 1)],
          [Math.max(first, to + 1), last]
        ])
        .filter(([first, last]) => first <= last),
    ranges
  )
}

function single(character: string): Range[] {
  const code = character.codePointAt(0) ?? 0
  return [[code, code]]
}

function write(ranges: Range[]): string {
  const code = (value: number): string => `\\U${value.toString(16).padStart(8, '0')}`
  const whole = without(ranges, SURROGATES)
  if (whole.length === 0) throw new Inexpressible()
  return `[${whole.map(([a, b]) => `${code(a)}-${code(b)}`).join('')}]`
}

class Rewriter {
  #rest: string

  constructor(pattern: string) {
    this.#rest = pattern
  }

  #take(token: RegExp): string | undefined {
    const found = token.exec(this.#rest)?.[0]
    if (found !== undefined) this.#rest = this.#rest.slice(found.length)
    return found
  }

  /** Only at the top may a branch have anchors. Where it has none, any text can stand. */
  alternatives(isTop: boolean): string {
    const branches: string[] = []
    const anything = isTop ? `${write(EVERYTHING)}*` : ''
    do {
      let branch = isTop && this.#take(/^\^/) ? '' : anything
      while (!/^(\$?(\||$)|\))/.test(this.#rest)) branch += this.#atom() + this.#quantifier()
      const isAnchored = this.#take(/^\$/) !== undefined
      if (isAnchored && !isTop) throw new Inexpressible()
      branches.push(branch + (isAnchored ? '' : anything))
    } while (this.#take(/^\|/))
    return `(${branches.join('|')})`
  }

  #quantifier(): string {
    const quantifier = this.#take(/^([*+?]|\{\d+(,\d*)?\})/) ?? ''
    if (quantifier !== '') this.#take(/^\?/) // Laziness does not change what matches.
    return quantifier
  }

  #atom(): string {
    if (/^(\(\?(?!:|<\w)|[$^])/.test(this.#rest)) throw new Inexpressible()
    if (this.#take(/^\((\?:|\?<\w+>)?/)) {
      const group = this.alternatives(false)
      this.#take(/^\)/)
      return group
    }
    if (this.#take(/^\./)) return write(without(EVERYTHING, LINE_BREAK))
    return write(this.#take(/^\[/) ? this.#characterClass() : this.#character())
  }

  #characterClass(): Range[] {
    const isNegated = this.#take(/^\^/)
    const ranges: Range[] = []
    while (!this.#take(/^\]/)) {
      const from = this.#character()
      const isOne = from.length === 1 && from[0]?.[0] === from[0]?.[1]
      const to = isOne && this.#take(/^-(?!\]|\\[dws])/i) ? this.#character()[0] : undefined
      ranges.push(...(from[0] && to ? [[from[0][0], to[0]] as const] : from))
    }
    return isNegated ? without(EVERYTHING, ranges) : ranges
  }

  #character(): Range[] {
    const hex = this.#take(
      /^\\(x[\dA-Fa-f]{2}|u[\dA-Fa-f]{4}|u\{(10|0?[\dA-Fa-f])?[\dA-Fa-f]{1,4}\})/
    )
    if (hex) {
      const code = Number.parseInt(hex.replace(/\W|[xu]/g, ''), 16)
      return [[code, code]]
    }
    const isEscaped = this.#take(/^\\/)
    const character = this.#take(/^./su) ?? ''
    if (!isEscaped || !/[a-z\d]/i.test(character)) return single(character)
    const shorthand = SHORTHANDS[character.toLowerCase()]
    if (shorthand) return character in SHORTHANDS ? shorthand : without(EVERYTHING, shorthand)
    const control = CONTROLS[character]
    if (control === undefined) throw new Inexpressible()
    return single(control)
  }
}

const MAX_PATTERN_LENGTH = 1000

/** What Python, Go or PCRE has and JavaScript lacks, or reads otherwise. */
const FOREIGN = /\(\?([a-zA-Z-]+[:)]|P[=>]|[>#(|])|[*+?}]\+|\[:\^?[a-z]+:\]/

/** Translates the syntax of Python, Go and PCRE that has an equivalent in JavaScript. */
function translated(pattern: string): string {
  const spellings: Record<string, string> = { '(?P<': '(?<', '\\A': '^', '\\Z': '$', '\\z': '$' }
  return pattern.replace(/\\.|\(\?P</gs, (found) => spellings[found] ?? found)
}

function isForeign(pattern: string): boolean {
  return FOREIGN.test(pattern.replace(/\\u\{\w+\}|\\./gs, '_').replace(/\[(?!:)[^[\]]*\]/g, '_'))
}

/** The pattern for a RegExp in Unicode mode, which refuses needless escapes; if there is one. */
export function checkablePattern(given: string): string | undefined {
  const pattern = translated(given).replace(/\\[dws]-(?!\])|\\./gis, (found) => {
    if (found.length === 3) return `${found.slice(0, 2)}\\x2d`
    return /[-_ !"#%&',:;<=>@`~]/.test(found) ? `\\x${found.charCodeAt(1).toString(16)}` : found
  })
  try {
    return isForeign(pattern) ? undefined : new RegExp(pattern, 'u').source
  } catch {
    return undefined
  }
}

/** Null if no grammar can enforce the pattern. Throws a SyntaxError if it is no pattern at all. */
export function rewritePattern(given: string): string | null {
  if (given.length > MAX_PATTERN_LENGTH) return null
  const pattern = translated(given)
  if (isForeign(pattern)) return null
  try {
    new RegExp(pattern, pattern.includes('\\u{') ? 'u' : '')
  } catch (error) {
    // Only Unicode mode knows \u{…}, and it refuses much that is harmless.
    if (pattern.includes('\\u{')) return null
    throw error
  }
  try {
    return `^${new Rewriter(pattern).alternatives(true)}$`
  } catch (error) {
    if (error instanceof Inexpressible) return null
    throw error
  }
}
