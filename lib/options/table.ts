import { invalid, LlmError, show } from '../core/errors'
import { isObject } from '../core/json'
import type { Kind } from './kinds'

/** The one declaration of an option. Its type, its validation and docs/options.md follow. */
export interface Option<Input = unknown, Value = unknown> {
  kind: Kind<Input, Value>
  default?: Value
  doc?: string
}

export type Table = Record<string, Option>

type Dashed<Key> = Key extends `${infer Head}_${infer Rest}` ? `${Head}-${Dashed<Rest>}` : Key

/** What users write. */
export type InputOf<T extends Table> = {
  [Key in keyof T as Key | Dashed<Key>]?: T[Key]['kind']['input'] | null | undefined
}

/** What they meant, for the keys that they gave. */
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
  ['response_format', 'json_schema']
])

function unknownKey(key: string, name: string, known: string[]): LlmError {
  const typed = canonical(key.slice(0, 64))
  const distance = (each: string) =>
    KNOWN_AS.get(typed) === each ? -1 : editDistance(typed, canonical(each))
  const nearest = known.reduce((best, each) => (distance(each) < distance(best) ? each : best))
  return new LlmError(
    'INVALID_ARGUMENT',
    `Unknown key ${show(key)} in ${name}. Did you mean '${nearest}'?`
  )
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

export function defaultsOf<T extends Table>(table: T): ValuesOf<T> {
  const entries = Object.entries(table).filter(([, option]) => option.default !== undefined)
  return Object.fromEntries(entries.map(([key, option]) => [key, option.default])) as ValuesOf<T>
}

/** An option whose value is itself a set of options. */
export function nested<T extends Table>(table: T): Kind<InputOf<T>, ValuesOf<T>> {
  return { expects: 'an object', parse: (value, name) => readOptions(table, value, name) }
}
