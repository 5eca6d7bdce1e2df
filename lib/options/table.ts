import { invalid, LlmError, show } from '../core/errors'
import { isObject } from '../core/json'
import type { Kind } from './kinds'

/**
 * The one declaration of an option, from which its type and its validation follow. The comment
 * above it shows in editors, and in docs/options.md. Its links start at the package's root.
 */
export interface Option<Input = unknown, Value = unknown> {
  kind: Kind<Input, Value>
  default?: Value
}

export type Table = Record<string, Option>

type Dashed<Key> = Key extends `${infer Head}_${infer Rest}` ? `${Head}-${Dashed<Rest>}` : Key

type Written<Declared extends Option> = Declared['kind']['input'] | null | undefined

/** What users write. Only a key that is mapped to itself keeps its comment, hence two parts. */
export type InputOf<T extends Table> = { [Key in keyof T]?: Written<T[Key]> } & {
  [Key in keyof T as Exclude<Dashed<Key>, Key>]?: Written<T[Key]>
}

/** The parsed values, with the defaults filled in. */
export type SettledOf<T extends Table> = ValuesOf<T> & {
  [Key in keyof T as T[Key] extends { default: unknown } ? Key : never]: NonNullable<
    ValuesOf<T>[Key]
  >
}

/** Fails to compile if a destructuring has left an option over, which would then have no effect. */
export function allUsed(_rest: Record<string, never>): void {}

/** The parsed values of the keys that the user gave. */
export type ValuesOf<T extends Table> = {
  [Key in keyof T]?: Exclude<ReturnType<T[Key]['kind']['parse']>, undefined>
}

export function canonical(key: string): string {
  return key.trim().toLowerCase().replaceAll('-', '_')
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j)
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1]
    for (let j = 0; j < b.length; j++) {
      const [diagonal = 0, above = 0, left = 0] = [row[j], row[j + 1], next[j]]
      next.push(Math.min(diagonal + (a[i] === b[j] ? 0 : 1), above + 1, left + 1))
    }
    row = next
  }
  return row[b.length] ?? 0
}

/** What other engines call some of our options. No edit distance would find these. */
const KNOWN_AS = new Map([
  ['temperature', 'temp'],
  ['max_tokens', 'predict'],
  ['n_ctx', 'ctx_size'],
  ['context_size', 'ctx_size'],
  ['ngl', 'gpu_layers'],
  ['no_mmap', 'load_mode'],
  ['response_format', 'json_schema'],
  ['max_completion_tokens', 'predict'],
  ['n_predict', 'predict'],
  ['enable_thinking', 'reasoning_budget'],
  ['thinking', 'reasoning_budget'],
  ['thinking_budget', 'reasoning_budget'],
  ['top_logprobs', 'logprobs']
])

/**
 * A key that is further than this share of its letters from every known one is not taken for a
 * typo.
 */
const TYPO_SHARE = 1 / 3

/** The known word that `typed` is likely to be a slip for. */
export function meantBy(typed: string, known: string[]): string | undefined {
  const word = canonical(typed.slice(0, 64))
  const distance = (each: string): number =>
    KNOWN_AS.get(word) === canonical(each) ? -1 : editDistance(word, canonical(each))
  const nearest = known.reduce((best, each) => (distance(each) < distance(best) ? each : best))
  return distance(nearest) <= Math.ceil(TYPO_SHARE * word.length) ? nearest : undefined
}

function adviceOn(key: string, known: string[]): string {
  if (canonical(key) === 'tools') return " Tools go in the prompt's list, beside the messages."
  const meant = meantBy(key, known)
  return meant ? ` Did you mean '${meant}'?` : ''
}

function unknownKey(key: string, name: string, known: string[]): LlmError {
  const advice = adviceOn(key, known)
  return new LlmError('INVALID_ARGUMENT', `Unknown key ${show(key)} in ${name}.${advice}`)
}

/** Validates `input` against the table. Null and undefined count as not given. */
export function readOptions<T extends Table>(table: T, input: unknown, name: string): ValuesOf<T> {
  if (input === undefined || input === null) return {}
  if (!isObject(input)) throw invalid('an object', name, input)
  const options = new Map(Object.entries(table).map((entry) => [canonical(entry[0]), entry]))
  const values: Record<string, unknown> = {}
  const spellings = new Map<string, string>()

  for (const [spelling, written] of Object.entries(input)) {
    const found = options.get(canonical(spelling))
    if (found === undefined) throw unknownKey(spelling, name, Object.keys(table))
    if (written === undefined || written === null) continue
    const [key, { kind }] = found
    const value = kind.parse(written, spelling)
    if (value === undefined) throw invalid(kind.expects, spelling, written)

    const other = spellings.get(key)
    if (other !== undefined && JSON.stringify(values[key]) !== JSON.stringify(value)) {
      throw new LlmError(
        'INVALID_ARGUMENT',
        `${name} has both '${other}' (${show(input[other])}) and '${spelling}' (${show(written)}), which are one key. Keep one.`
      )
    }
    spellings.set(key, spelling)
    values[key] = value
  }
  return values as ValuesOf<T>
}

export function defaultsOf<T extends Table>(table: T): SettledOf<T> {
  const entries = Object.entries(table).filter(([, option]) => option.default !== undefined)
  return Object.fromEntries(entries.map(([key, option]) => [key, option.default])) as SettledOf<T>
}

/** An option whose value is itself a set of options. */
export function nested<T extends Table>(table: T): Kind<InputOf<T>, ValuesOf<T>> {
  return { expects: 'an object', parse: (value, name) => readOptions(table, value, name) }
}
