// The tools that `act` runs itself.
import { NOT_RUN } from '../conversations/earlier-calls'
import { invalid, LlmError, show } from '../core/errors'
import { isObject } from '../core/json'
import type { Signal, ToolCall } from '../core/types'
import type { ContentPart } from '../options/content'
import { boolean, booleanOr, type Kind } from '../options/kinds'
import { UNKNOWN_OUTCOME } from '../options/late-results'
import type { CheckedMessage, MediaMessage } from '../options/prompt'
import { fieldsOf, isTool } from '../options/prompt-size'
import { meantBy } from '../options/table'
import type { StandardSchema } from '../schema/standard'
import { contentOf, failureText } from './results'

/** The runtime's own `AbortSignal` where it has one, so that `fetch` takes it. */
type ToolSignal = typeof globalThis extends { AbortSignal: { prototype: infer Own } } ? Own : Signal

/**
 * The second argument of a tool's `execute`.
 *
 * @category Tools
 */
export interface ToolContext {
  /** The id of the call. */
  id: string
  /**
   * Is aborted when the tool loop is cancelled. It is a real `AbortSignal` where the runtime has
   * one, so `fetch` takes it.
   */
  signal: ToolSignal
}

// biome-ignore lint/suspicious/noExplicitAny: a JSON Schema has no type to take the arguments' from.
type AnyArguments = Record<string, any>
type ArgumentsOf<Schema> = Schema extends StandardSchema<infer Output> ? Output : AnyArguments

/** The type of a method, so that a tool with typed arguments is still an `ExecutableTool`. */
type ApprovalTest<Arguments> = { test(args: Arguments): boolean | Promise<boolean> }['test']

/**
 * A tool that `act` runs itself. Make one with {@link tool}, so that its arguments have the type of
 * its schema.
 *
 * @category Tools
 */
export interface ExecutableTool<Schema = unknown> {
  /** Marks the item as a tool. */
  type: 'function'
  /** The name by which the model calls the tool. */
  name: string
  /** Tells the model what the tool does. */
  description?: string
  /**
   * The schema of the tool's arguments: a JSON Schema of an object, or a Standard Schema such as
   * zod's.
   */
  parameters?: Schema
  /**
   * Skips a call that equals one which has succeeded since the user's last message. Set it for a
   * tool that sends or pays.
   */
  once?: boolean | undefined
  /**
   * Whether the user must [approve](docs/approvals.md) a call before it runs. A function gets the
   * call's arguments, and gives a boolean or a promise of one.
   */
  needsApproval?: boolean | ApprovalTest<ArgumentsOf<Schema>> | undefined
  /**
   * Performs a call, and may be async. The model is given the returned value: text and
   * {@link contentParts} as they are, and anything else as JSON. If the function throws, the model
   * is told that the call has failed, and is given the error's message.
   */
  execute(args: ArgumentsOf<Schema>, context: ToolContext): unknown
}

/**
 * A prompt in which each tool's arguments have the type of its schema, and no role is misspelt. `Given`
 * is inferred: for each item, the type of its schema or of its role.
 */
export type ActPrompt<Given> = {
  [Index in keyof Given]: ExecutableTool<Given[Index]> | CheckedMessage<Given[Index]> | MediaMessage
}

/**
 * Makes a tool for `act`. With a Standard Schema such as zod's in `parameters`, the arguments of
 * `execute` have the schema's type.
 *
 * @category Tools
 */
export function tool<Schema>(
  definition: Omit<ExecutableTool<Schema>, 'type'>
): ExecutableTool<Schema> {
  return { ...definition, type: 'function' }
}

/**
 * What became of one tool call in `act`.
 *
 * @category Tools
 */
export interface ToolResult {
  /** The id of the call. */
  id: string
  /** The name of the tool. */
  name: string
  /** The result, as the model is given it. */
  content: string | ContentPart[]
  /** What the tool returned. */
  value?: unknown
  /** What the tool threw, or why the tool was not run. */
  error?: unknown
  /**
   * Under `once`, the id of the equal call that had already succeeded. This call was not run, and
   * has the earlier call's `value`.
   */
  repeats?: string
  /**
   * Is set if the loop was cancelled while the tool ran. The call may or may not have taken effect.
   */
  isUnknown?: true
  /** @internal The call waits for approval. The app gets no event for it. */
  isPending?: true
}

export interface Executor {
  execute: ExecutableTool['execute']
  once: boolean
  needsApproval: boolean | ApprovalTest<AnyArguments>
}

/** A tool may have fields of the app's own. But one with a misspelt `needsApproval` would run unasked. */
function checkNoSlip(fields: object, name: string): void {
  const isSlip = (key: string): boolean =>
    key !== 'needsApproval' && meantBy(key, ['needsApproval']) !== undefined
  const slip = Object.keys(fields).find(isSlip)
  if (slip === undefined) return
  const message = `Unknown key ${show(slip)} in ${name}. Did you mean 'needsApproval'?`
  throw new LlmError('INVALID_ARGUMENT', message)
}

/** By the tool's name. */
export function executorsIn(items: readonly unknown[]): Map<unknown, Executor> {
  const executors = new Map<unknown, Executor>()
  for (const [index, item] of items.entries()) {
    if (!isObject(item) || !isTool(item)) continue
    const fields = fieldsOf(item)
    const owner = 'execute' in fields ? fields : item
    if (typeof owner.execute !== 'function') {
      throw invalid('a function', `prompt[${index}].execute`, owner.execute)
    }
    checkNoSlip({ ...item, ...fields }, `prompt[${index}]`)
    const read = <Value>(key: string, kind: Kind<unknown, Value>): Value => {
      const given = fields[key] ?? item[key] ?? false
      const value = kind.parse(given, key)
      if (value === undefined) throw invalid(kind.expects, `prompt[${index}].${key}`, given)
      return value
    }
    const needs = read('needsApproval', booleanOr<ApprovalTest<AnyArguments>>())
    executors.set(fields.name, {
      execute: owner.execute.bind(owner),
      once: read('once', boolean),
      needsApproval: typeof needs === 'function' ? needs.bind(owner) : needs
    })
  }
  return executors
}

const cancelledCall = (): LlmError => new LlmError('CANCELLED', NOT_RUN.cancelled)

export function unknownResult(
  { id, name }: ToolCall,
  error: unknown = cancelledCall()
): ToolResult {
  return { id, name, content: UNKNOWN_OUTCOME, error, isUnknown: true }
}

export function pendingResult({ id, name }: ToolCall): ToolResult {
  return { id, name, content: NOT_RUN.pending, isPending: true }
}

export function failedResult({ id, name }: ToolCall, error: unknown): ToolResult {
  return { id, name, content: failureText(error), error }
}

/** It never rejects. */
export async function execute(
  call: ToolCall,
  executor: Executor | undefined,
  signal: Signal
): Promise<ToolResult> {
  const { id, name } = call
  if (signal.aborted) return failedResult(call, cancelledCall())
  if (call.error) return failedResult(call, call.error)
  if (!executor) return failedResult(call, new Error(`The tool ${name} is not available now.`))
  try {
    const value = await executor.execute(call.arguments, { id, signal: signal as ToolSignal })
    return { id, name, content: contentOf(value), value }
  } catch (error) {
    // A request that is aborted may have reached its server.
    if (signal.aborted) return unknownResult(call, error)
    // A small model may take a bare message such as "timeout" for a result, and claim success.
    const content = JSON.stringify({ success: false, error: failureText(error) })
    return { id, name, content, error }
  }
}
