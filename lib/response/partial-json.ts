// Reads JSON while it is being written, and gives its value so far.
import { parseWithBigInts } from '../core/exact-json'

/** A list or an object that is not closed yet. A list's keys are empty. */
interface Container {
  isList: boolean
  entries: [key: string, value: unknown][]
  /** In an object: the key of the value that comes next. Undefined while that key is awaited. */
  key: string | undefined
}

/**
 * A snapshot copies the containers that are open, and shares all the others. So that a long list does
 * not take quadratic time, each character pays for copying this many items, and a snapshot waits
 * until it is paid for. Small containers are free.
 */
const COPIES_PER_CHARACTER = 8
const FREE_COPIES = 256
/** An object's property takes about as much memory as this many items of a list. */
const COST_OF_A_PROPERTY = 8

const costOf = ({ isList, entries }: Container): number =>
  (entries.length + 1) * (isList ? 1 : COST_OF_A_PROPERTY)

const PLAIN_TEXT = /[^"\\]+/y
const WHOLE_ESCAPE = /^\\(?:u.{4}|[^u])$/s
const ENDS_WORD = /[\s,:"[\]{}]/

/** With `last` as the value that is being written, unless that is undefined. */
function copyOf({ isList, entries, key }: Container, last?: unknown): unknown {
  const all = last === undefined ? entries : [...entries, [key ?? '', last] as const]
  return isList ? all.map(([, value]) => value) : Object.fromEntries(all)
}

/** Throws a `SyntaxError` at some of the texts that are no JSON, and makes the best of the others. */
export class PartialJson {
  /** The outermost first. */
  readonly #open: Container[] = []
  /** Set while a string is open. */
  #string: string | undefined
  #escape = ''
  /** A number, `true`, `false` or `null`. It shows only once it is whole, as 12 may become 120. */
  #word = ''
  #root: unknown
  #hasChanged = false
  #credit = 0

  add(text: string): void {
    this.#credit += COPIES_PER_CHARACTER * text.length
    for (let at = 0; at < text.length; ) {
      PLAIN_TEXT.lastIndex = at
      const isInText = this.#string !== undefined && this.#escape === ''
      const piece = (isInText && PLAIN_TEXT.exec(text)?.[0]) || text.charAt(at)
      if (this.#string === undefined) this.#addSyntax(piece)
      else this.#addToString(piece)
      at += piece.length
    }
  }

  /** For a text that is whole. A number that stands alone ends only here. */
  end(): void {
    this.#endWord()
  }

  /** The value so far, which no later call changes. Undefined if it is not new, or not yet paid for. */
  snapshot(isLast = false): unknown {
    const cost = Math.max(
      0,
      this.#open.reduce((sum, each) => sum + costOf(each), -FREE_COPIES)
    )
    if (!this.#hasChanged || (cost > this.#credit && !isLast)) return undefined
    this.#credit -= cost
    this.#hasChanged = false
    const innermost: unknown = this.#awaitsKey ? undefined : this.#string
    const value = this.#open.reduceRight((inner, container) => copyOf(container, inner), innermost)
    return value ?? this.#root
  }

  get #awaitsKey(): boolean {
    const container = this.#open.at(-1)
    return container?.isList === false && container.key === undefined
  }

  #addSyntax(character: string): void {
    if (ENDS_WORD.test(character)) this.#endWord()
    else this.#word += character
    if (character === '"') {
      this.#string = ''
      this.#hasChanged ||= !this.#awaitsKey
    } else if (character === '[' || character === '{') {
      this.#open.push({ isList: character === '[', entries: [], key: undefined })
      this.#hasChanged = true
    } else if (character === ']' || character === '}') {
      const closed = this.#open.pop()
      if (closed) this.#addValue(copyOf(closed))
    }
  }

  #addToString(piece: string): void {
    if (this.#escape !== '' || piece === '\\') {
      this.#escape += piece
      if (!WHOLE_ESCAPE.test(this.#escape)) return
      this.#string += JSON.parse(`"${this.#escape}"`)
      this.#escape = ''
    } else if (piece === '"') {
      this.#addValue(this.#string)
      this.#string = undefined
      return
    } else {
      this.#string += piece
    }
    this.#hasChanged ||= !this.#awaitsKey
  }

  #endWord(): void {
    if (this.#word === '') return
    this.#addValue(parseWithBigInts(this.#word))
    this.#word = ''
    this.#hasChanged = true
  }

  #addValue(value: unknown): void {
    const container = this.#open.at(-1)
    if (container === undefined) {
      this.#root = value
    } else if (this.#awaitsKey) {
      container.key = String(value)
    } else {
      container.entries.push([container.key ?? '', value])
      container.key = undefined
    }
  }
}
