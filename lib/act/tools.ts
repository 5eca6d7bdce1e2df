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

export interface ToolContext {
  /** Of the call. */
  id: string
  /** Aborts when the loop is cancelled. */
  signal: ToolSignal
}

// biome-ignore lint/suspicious/noExplicitAny: a JSON Schema has no type to take the arguments' from.
type AnyArguments = Record<string, any>
type ArgumentsOf<Schema> = Schema extends StandardSchema<infer Output> ? Output : AnyArguments

/** The type of a method, so that a tool with typed arguments is still an `ExecutableTool`. */
type ApprovalTest<Arguments> = { test(args: Arguments): boolean | Promise<boolean> }['test']

export interface ExecutableTool<Schema = unknown> {
  type: 'function'
  name: string
  description?: string
  /** A JSON Schema of an object, or a Standard Schema such as zod's. */
  parameters?: Schema
  /** Do not run a call that equals one which has succeeded in this turn. For a tool that sends or pays. */
  once?: boolean | undefined
  /** Whether the user must approve a call before it runs. A function decides from the call's arguments. */
  needsApproval?: boolean | ApprovalTest<ArgumentsOf<Schema>> | undefined
  /** What it returns goes to the model, as JSON unless it is text or `contentParts`. So does the message of an error. */
  execute(args: ArgumentsOf<Schema>, context: ToolContext): unknown
}

/**
 * A prompt in which each tool's arguments have the type of its schema, and no role is misspelt. `Given`
 * is inferred: for each item, the type of its schema or of its role.
 */
export type ActPrompt<Given> = {
  [Index in keyof Given]: ExecutableTool<Given[Index]> | CheckedMessage<Given[Index]> | MediaMessage
}

/** Makes a tool for `act`, whose `execute` has typed arguments. */
export function tool<Schema>(
  definition: Omit<ExecutableTool<Schema>, 'type'>
): ExecutableTool<Schema> {
  return { ...definition, type: 'function' }
}

export interface ToolResult {
  /** Of the call. */
  id: string
  name: string
  /** What the model is given. */
  content: string | ContentPart[]
  /** What the tool returned. */
  value?: unknown
  /** What it threw, or why it was not run. */
  error?: unknown
  /** Under `once`: the id of the equal call that has succeeded. This one was not run, and has that one's `value`. */
  repeats?: string
  /** The loop was cancelled while the tool ran, so the call may or may not have taken effect. */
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
  try {
    if (call.error) throw call.error
    if (executor === undefined) throw new Error(`The tool ${name} is not available now.`)
    const value = await executor.execute(call.arguments, { id, signal: signal as ToolSignal })
    return { id, name, content: contentOf(value), value }
  } catch (error) {
    // A request that is aborted may have reached its server.
    return signal.aborted ? unknownResult(call, error) : failedResult(call, error)
  }
}
