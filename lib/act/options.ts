import { invalid } from '../core/errors'
import { isObject } from '../core/json'
import type { Signal } from '../core/types'
import { boolean, integer, type Kind, signal } from '../options/kinds'
import type { RunOptions } from '../options/run'
import { canonical, readOptions } from '../options/table'
import type { RetryUnknown } from './turn-calls'

export interface ActOptions extends Omit<RunOptions, 'prefill'> {
  /** The most runs. The last may not call a tool. By default 8. */
  maxSteps?: number | undefined
  /**
   * Whether to run a call that equals an earlier one whose outcome is unknown. A function decides
   * for each call. By default such a call is not run, and the model is told so.
   */
  retryUnknown?: RetryUnknown | undefined
}

/** `act`'s options, from which the type of its `json_schema` is inferred. */
export type ActOptionsWith<Schema> = ActOptions & {
  generationParams?: { json_schema?: Schema } | undefined
}

/** The options of runs are passed on as they were given, and the runs check them. */
export interface LoopOptions {
  maxSteps: number
  retryUnknown: RetryUnknown
  signal?: Signal | undefined
  cacheKey: unknown
  saveCacheToDisk: unknown
  forFirstRun: object
  forLaterRuns: object
}

const retry: Kind<RetryUnknown, RetryUnknown> = {
  expects: 'true, false or a function',
  parse: (value, name) =>
    typeof value === 'function' ? (value as RetryUnknown) : boolean.parse(value, name)
}

const OWN = {
  maxSteps: { kind: integer(1, 10_000) },
  retryUnknown: { kind: retry },
  signal: { kind: signal }
}

const LATER_RUNS = { continueReply: false, rejectWhenBusy: false }

/** The options that are among `keys`, however they are spelled; and the others. */
function split(options: object, keys: string[]): [Record<string, unknown>, object] {
  const isAmong = ([key]: [string, unknown]): boolean =>
    keys.map(canonical).includes(canonical(key))
  const entries = Object.entries(options)
  const others = entries.filter((entry) => !isAmong(entry))
  return [Object.fromEntries(entries.filter(isAmong)), Object.fromEntries(others)]
}

export function readActOptions(given: unknown): LoopOptions {
  const options = given ?? {}
  if (!isObject(options)) throw invalid('an object', "act's options", options)
  const [own, forRuns] = split(options, Object.keys(OWN))
  const optionOf = (key: keyof RunOptions): unknown => Object.values(split(forRuns, [key])[0])[0]
  if (optionOf('prefill')) throw invalid('no such option', "act's prefill", true)
  return {
    maxSteps: 8,
    retryUnknown: false,
    ...readOptions(OWN, own, "act's options"),
    cacheKey: optionOf('cacheKey'),
    saveCacheToDisk: optionOf('saveCacheToDisk'),
    forFirstRun: forRuns,
    forLaterRuns: { ...split(forRuns, Object.keys(LATER_RUNS))[1], ...LATER_RUNS }
  }
}
