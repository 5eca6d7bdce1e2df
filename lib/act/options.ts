import { invalid } from '../core/errors'
import { isObject } from '../core/json'
import type { Signal, ToolCall } from '../core/types'
import { boolean, booleanOr, callback, integer, type Kind, signal } from '../options/kinds'
import type { RunOptions } from '../options/run'
import { canonical, readOptions } from '../options/table'
import type { RetryUnknown } from './turn-calls'

/** @inline */
type Approve = (call: ToolCall) => boolean | Promise<boolean>

/**
 * The options of `act`.
 *
 * @category Tools
 */
export interface ActOptions extends Omit<RunOptions, 'prefill'> {
  /**
   * The most times that the model is run. In the last step, the model may not call a tool. The
   * default is 8.
   */
  maxSteps?: number | undefined
  /**
   * Whether to run a call that equals an [interrupted
   * call](docs/tools.md#when-a-loop-is-interrupted), whose outcome is unknown. A function decides
   * for each call. By default such a call is not run, and the model is told so.
   */
  retryUnknown?: RetryUnknown | undefined
  /**
   * Asks the user about a call that [needs approval](docs/approvals.md). The call runs only if the
   * function gives `true`. Without this option, the loop ends, and the result lists such calls in
   * `pending`.
   */
  approve?: Approve | undefined
  /**
   * The user's decisions on the calls that an earlier `act` left pending. Each key is a call's id.
   */
  approvals?: Readonly<Record<string, boolean>> | undefined
}

/** `act`'s options, from which the type of its `json_schema` is inferred. */
export type ActOptionsWith<Schema> = ActOptions & {
  generationParams?: { json_schema?: Schema } | undefined
}

/** The options of runs are passed on as they were given, and the runs check them. */
export interface LoopOptions {
  maxSteps: number
  retryUnknown: RetryUnknown
  approve?: Approve | undefined
  approvals: Map<string, boolean>
  signal?: Signal | undefined
  cacheKey: unknown
  saveCacheToDisk: unknown
  forFirstRun: object
  forLaterRuns: object
}

const decisions: Kind<unknown, Map<string, boolean>> = {
  expects: 'an object from the ids of calls to true or false',
  parse(value, name) {
    if (!isObject(value)) return undefined
    const entries = value instanceof Map ? [...value] : Object.entries(value)
    return new Map(
      entries.map(([id, given]): [string, boolean] => {
        const isApproved = boolean.parse(given, name)
        if (isApproved === undefined) throw invalid(boolean.expects, `${name}.${id}`, given)
        return [id, isApproved]
      })
    )
  }
}

const OWN = {
  maxSteps: { kind: integer(1, 10_000) },
  retryUnknown: { kind: booleanOr<RetryUnknown>() },
  approve: { kind: callback<Approve>() },
  approvals: { kind: decisions },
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
    approvals: new Map(),
    ...readOptions(OWN, own, "act's options"),
    cacheKey: optionOf('cacheKey'),
    saveCacheToDisk: optionOf('saveCacheToDisk'),
    forFirstRun: forRuns,
    forLaterRuns: { ...split(forRuns, Object.keys(LATER_RUNS))[1], ...LATER_RUNS }
  }
}
