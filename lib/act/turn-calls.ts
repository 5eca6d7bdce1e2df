// The calls of one turn, so that a tool with `once` does nothing twice.
import { withLongNumbers } from '../core/exact-json'
import { isObject } from '../core/json'
import type { Signal, ToolCall } from '../core/types'
import { type Executor, execute, type ToolResult } from './tools'

const REPEATED = 'This call was not run again, as it has already succeeded.'

/** Equal calls have the same key, whatever the order and the layout of their arguments. */
function keyOf({ name, argumentsText }: ToolCall): string {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value
  const exact = withLongNumbers(argumentsText, (digits) => `{"digits": "${digits}"}`)
  return JSON.stringify([name, JSON.parse(exact)], sorted)
}

function repeatOf({ id, name }: ToolCall, earlier: ToolResult): ToolResult {
  const content = typeof earlier.content === 'string' ? ` Its result: ${earlier.content}` : ''
  return { id, name, content: REPEATED + content, value: earlier.value, repeats: earlier.id }
}

export class TurnCalls {
  readonly #executors: Map<unknown, Executor>
  /** By key: the result of the call that has succeeded, or else of the latest attempt. */
  readonly #outcomes = new Map<string, Promise<ToolResult>>()

  constructor(executors: Map<unknown, Executor>) {
    this.#executors = executors
  }

  /** It never rejects. Under `once`, a call waits for an equal one that is still running. */
  async run(call: ToolCall, signal: Signal): Promise<ToolResult> {
    const executor = this.#executors.get(call.name)
    const attempt = (): Promise<ToolResult> => execute(call, executor, signal)
    if (!executor?.once) return attempt()

    const key = keyOf(call)
    const earlier = this.#outcomes.get(key)
    const outcome = earlier?.then((each) => ('error' in each ? attempt() : each)) ?? attempt()
    this.#outcomes.set(key, outcome)
    const result = await outcome
    return result === (await earlier) ? repeatOf(call, result) : result
  }
}
