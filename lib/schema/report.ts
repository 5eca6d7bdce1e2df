import { LlmError } from '../core/errors'
import { checkLimit } from '../core/limits'

/** Collects what there is to say about one schema. */
export class Report {
  readonly #name: string
  readonly #warnings = new Map<string, string>()
  #nodes = 0
  #length = 0

  constructor(name: string) {
    this.#name = name
  }

  get warnings(): string[] {
    return [...this.#warnings.values()]
  }

  /** Once for each keyword, at its first place. */
  unenforced(keyword: string, at: string, isChecked = true): void {
    if (this.#warnings.has(keyword)) return
    const fate = isChecked
      ? 'does not steer the model, and is checked only once it has written.'
      : 'can be neither enforced nor checked, so check it in the output.'
    this.#warnings.set(keyword, `'${keyword}' at ${at} in ${this.#name} ${fate}`)
  }

  error(at: string, problem: string): LlmError {
    return new LlmError('INVALID_GRAMMAR', `Cannot use ${this.#name}: at ${at}, ${problem}.`)
  }

  /** This and `countText` bound all the work on a schema, however its parts multiply. */
  countNode(depth: number): void {
    this.expectNodes(1)
    this.#nodes++
    checkLimit('jsonDepth', depth, `levels of nesting in ${this.#name}`)
  }

  /** Throws now if `count` more nodes would pass the limit. */
  expectNodes(count: number): void {
    checkLimit('schemaNodes', this.#nodes + count, `subschemas in ${this.#name}`)
  }

  countText(length: number): void {
    this.#length += length
    checkLimit('sourceLength', this.#length, `characters in ${this.#name}, multiplied out,`)
  }
}
