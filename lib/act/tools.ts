// The tools that `act` runs itself.
import { invalid, reasonOf } from '../core/errors'
import { isObject, toJson } from '../core/json'
import type { Signal, ToolCall } from '../core/types'
import { type ContentPart, isListOfParts } from '../options/content'
import type { MediaMessage, Message } from '../options/prompt'
import { fieldsOf, isTool } from '../options/prompt-size'
import type { StandardSchema } from '../schema/standard'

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

export interface ExecutableTool<Schema = unknown> {
  type: 'function'
  name: string
  description?: string
  /** A JSON Schema of an object, or a Standard Schema such as zod's. */
  parameters?: Schema
  /** What it returns goes to the model, as JSON unless it is text. So does the message of an error. */
  execute(args: ArgumentsOf<Schema>, context: ToolContext): unknown
}

/** A prompt in which each tool's arguments have the type of its schema. */
export type ActPrompt<Schemas> = {
  [Index in keyof Schemas]: ExecutableTool<Schemas[Index]> | Message | MediaMessage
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
}

type Execute = ExecutableTool['execute']

/** By the tool's name. */
export function executorsIn(items: readonly unknown[]): Map<unknown, Execute> {
  const executors = new Map<unknown, Execute>()
  for (const [index, item] of items.entries()) {
    if (!isObject(item) || !isTool(item)) continue
    const fields = fieldsOf(item)
    const owner = 'execute' in fields ? fields : item
    if (typeof owner.execute !== 'function') {
      throw invalid('a function', `prompt[${index}].execute`, owner.execute)
    }
    executors.set(fields.name, owner.execute.bind(owner))
  }
  return executors
}

export function failedResult({ id, name }: ToolCall, error: unknown): ToolResult {
  return {
    id,
    name,
    content: (typeof error === 'string' ? error : reasonOf(error)) || 'It failed.',
    error
  }
}

function contentOf(value: unknown): ToolResult['content'] {
  if (typeof value === 'string' || isListOfParts(value)) return value as ToolResult['content']
  return toJson(value) ?? 'Done.'
}

/** It never rejects. */
export async function execute(
  call: ToolCall,
  executor: Execute | undefined,
  signal: Signal
): Promise<ToolResult> {
  const { id, name } = call
  try {
    if (call.error) throw call.error
    if (executor === undefined) throw new Error(`The tool ${name} is not available now.`)
    const value = await executor(call.arguments, { id, signal: signal as ToolSignal })
    return { id, name, content: contentOf(value), value }
  } catch (error) {
    return failedResult(call, error)
  }
}
