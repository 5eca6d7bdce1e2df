// The tool loop is made of calls of `run`, so it is the same on every kind of model.
import { invalid, LlmError, reasonOf } from '../core/errors'
import { isObject } from '../core/json'
import type { Log } from '../core/logger'
import { checkWanted, onAbort, Trigger } from '../core/trigger'
import { integer, signal as signalKind } from '../options/kinds'
import type { Prompt } from '../options/prompt'
import { isTool } from '../options/prompt-size'
import { isBatch, type RunOptions, type Step } from '../options/run'
import { canonical, readOptions } from '../options/table'
import type { Response } from '../response/response'
import { ActResponse } from './response'
import { executorsIn } from './tools'
import { TurnCalls } from './turn-calls'

export interface ActOptions extends Omit<RunOptions, 'prefill'> {
  /** The most runs. The last may not call a tool. By default 8. */
  maxSteps?: number | undefined
}

/** `act`'s options, from which the type of its `json_schema` is inferred. */
export type ActOptionsWith<Schema> = ActOptions & {
  generationParams?: { json_schema?: Schema } | undefined
}

type Run = (prompt: Prompt, options: RunOptions) => Promise<Response>

const OWN = { maxSteps: { kind: integer(1, 10_000) }, signal: { kind: signalKind } }

/** The value of a run's option, however its key is spelled. */
function optionIn(options: object, key: keyof RunOptions): unknown {
  return Object.entries(options).find(([each]) => canonical(each) === canonical(key))?.[1]
}

function readActOptions(given: unknown) {
  const options = given ?? {}
  if (!isObject(options)) throw invalid('an object', "act's options", options)
  const isOwn = ([key]: [string, unknown]): boolean =>
    Object.keys(OWN).map(canonical).includes(canonical(key))
  const entries = Object.entries(options)
  const own = readOptions(OWN, Object.fromEntries(entries.filter(isOwn)), "act's options")
  const forRuns = Object.fromEntries(entries.filter((each) => !isOwn(each)))
  if (optionIn(forRuns, 'prefill')) throw invalid('no such option', "act's prefill", true)
  return { maxSteps: 8, ...own, forRuns, cacheKey: optionIn(forRuns, 'cacheKey') }
}

/** A model's unfinished tool loops. */
export class ToolLoops {
  readonly #run: Run
  readonly #log: Log
  readonly #cancels = new Set<() => unknown>()
  /** By `cacheKey`: the end of its latest loop. Loops take turns as runs do. */
  readonly #turns = new Map<unknown, Promise<unknown>>()

  constructor(run: Run, log: Log) {
    this.#run = run
    this.#log = log
  }

  async start(prompt: unknown, given: unknown): Promise<ActResponse> {
    const options = readActOptions(given)
    const items = typeof prompt === 'string' ? [{ role: 'user', content: prompt }] : prompt
    if (!Array.isArray(items) || isBatch(items)) {
      throw invalid('a string or a list of messages and tools', "act's prompt", prompt)
    }
    const { cacheKey, signal } = options
    const trigger = new Trigger()
    const unfollow = onAbort(signal, () => trigger.abort())
    if (signal?.aborted) trigger.abort()

    const started = this.#begin(
      [...items],
      { ...options, signal: trigger },
      this.#turns.get(cacheKey)
    )
    const over = started.then((response) => response.await()).catch(() => {})
    const turn = Promise.all([this.#turns.get(cacheKey), over]).then(() => {
      if (this.#turns.get(cacheKey) === turn) this.#turns.delete(cacheKey)
    })
    const cancel = (): Promise<unknown> => {
      trigger.abort()
      return over
    }
    if (cacheKey) this.#turns.set(cacheKey, turn)
    this.#cancels.add(cancel)
    over.then(() => {
      this.#cancels.delete(cancel)
      unfollow()
    })
    return started
  }

  async cancelAll(): Promise<void> {
    await Promise.all([...this.#cancels].map((cancel) => cancel()))
  }

  async #begin(
    items: unknown[],
    {
      maxSteps,
      forRuns,
      cacheKey,
      signal
    }: ReturnType<typeof readActOptions> & { signal: Trigger },
    earlier: Promise<unknown> | undefined
  ): Promise<ActResponse> {
    const calls = new TurnCalls(executorsIn(items))
    if (earlier && optionIn(forRuns, 'rejectWhenBusy')) {
      throw new LlmError(
        'RUN_BUSY',
        'The conversation is in another tool loop, and rejectWhenBusy is set.'
      )
    }
    if (earlier && !signal.aborted) {
      await Promise.race([earlier, new Promise<void>((resolve) => onAbort(signal, resolve))])
    }
    checkWanted('run', signal)

    let count = 0
    const run = (prompt: unknown[], more?: RunOptions): Promise<Response> => {
      const step: Step = { isFirst: ++count === 1, isLast: count === maxSteps }
      const later = step.isFirst ? {} : { continueReply: false, rejectWhenBusy: false }
      const inherited = Object.entries(forRuns).filter(
        ([key]) => !Object.keys(later).map(canonical).includes(canonical(key))
      )
      return this.#run(prompt as Prompt, {
        ...Object.fromEntries(inherited),
        ...later,
        step,
        ...more
      })
    }
    // A conversation has the history, but not the tools' transforms.
    const tools = items.filter(isTool)
    const history = [...items]
    return new ActResponse(
      {
        first: await run(items),
        calls,
        signal,
        next(reply, results) {
          if (count === maxSteps) return null
          history.push(reply, ...results)
          return run(cacheKey ? [...tools, ...results] : history)
        },
        keep: async (results) => {
          if (!cacheKey) return
          const warn = (error: unknown): void =>
            this.#log('warn', `The tools' last results were not kept: ${reasonOf(error)}`)
          await run(results, { prefill: true }).then(
            (response) => void response.onError(warn),
            warn
          )
        }
      },
      this.#log
    )
  }
}
