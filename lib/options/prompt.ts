import { dataAsJson } from '../core/data-json'
import { invalid, LlmError, show } from '../core/errors'
import { isObject, type JsonObject, readJson, toJson } from '../core/json'
import { checkLimit } from '../core/limits'
import type { NativeChat, NativeMessage } from '../protocol/chat'
import { asMap, enforceableArguments, readSchema } from '../schema/enforceable'
import { isStandard } from '../schema/standard'
import {
  type ContentPart,
  isListOfParts,
  joinImages,
  type Media,
  readContent,
  type Tally
} from './content'
import { oneOf } from './kinds'
import { withLateResults } from './late-results'
import { checkPromptSize, fieldsOf, isTool } from './prompt-size'

/** @inline */
interface Call {
  name: string
  arguments?: string | Record<string, unknown>
}

/** @inline */
type Role = 'system' | 'developer' | 'user' | 'assistant' | 'tool'

/**
 * A message of a chat, in OpenAI's format.
 *
 * @category Prompts and runs
 */
export interface Message {
  /**
   * Who wrote the message. Any `string` compiles, so that a history can come from a database, but
   * an unknown role is refused.
   */
  role: Role | (string & {})
  /**
   * The message's text, or a list of parts with text, images and sounds. A tool's result may be any
   * JSON value.
   */
  content?: string | readonly ContentPart[] | object | number | boolean | null
  /** In an assistant message, the thought that came before the answer. */
  reasoning_content?: string | null
  /** Another name for `reasoning_content`. */
  reasoning?: string | null
  /** Another name for `reasoning_content`. */
  thinking?: string | null
  /**
   * In an assistant message, the tool calls that the model made. A call has a `name` and
   * `arguments`, either directly or inside `function`.
   */
  tool_calls?: readonly ({ id?: string; type?: 'function' } & (Call | { function: Call }))[] | null
  /** In a tool's result, the id of the call that the message answers. */
  tool_call_id?: string
  /** A name for the message's author, such as the tool whose result this is. */
  name?: string
}

/**
 * What the model is told about a {@link Tool}.
 *
 * @category Tools
 */
export interface ToolDefinition {
  /**
   * The name by which the model calls the tool. It has up to 128 letters, digits and characters
   * from `_.:/-`.
   */
  name: string
  /** Tells the model what the tool does. */
  description?: string
  /**
   * The schema of the tool's arguments: a JSON Schema of an object, or a Standard Schema such as
   * zod's.
   */
  parameters?: object
}

/**
 * A tool that the model may call. Put it in the prompt's list, beside the messages. The definition
 * stands beside `type`, or inside `function` as in OpenAI's format. `run` only reports the calls,
 * and [the app makes them](docs/tools.md#calling-tools-yourself).
 *
 * @category Tools
 */
export type Tool = {
  /** Marks the item as a tool. */
  type: 'function'
} & (ToolDefinition | { function: ToolDefinition })

/**
 * An [image or a sound](docs/images.md) in a prompt. It is joined to the user's messages next to
 * it.
 *
 * @category Prompts and runs
 */
export interface MediaMessage {
  /** Marks the image or sound as the user's. */
  role: 'user'
  /** Marks the item as an image or a sound. */
  type: 'media'
  /** The image or the sound. */
  content: Media
}

/**
 * What the model is asked. A string is one user message. A list holds a chat's messages, images and
 * sounds, and the tools that the model may call.
 *
 * @category Prompts and runs
 */
export type Prompt = string | readonly (Message | MediaMessage | Tool)[]

/** Any `string` may be a role, as in a history from a database. A literal must be a known one. */
type CheckedRole<Given> = Given extends string
  ? string extends Given
    ? Given
    : Lowercase<Given> extends Role
      ? Given
      : Role
  : string

export interface CheckedMessage<Given> extends Omit<Message, 'role'> {
  role: CheckedRole<Given>
}

/** The type of each item's role in a prompt. It is inferred, and never written. */
export type Roles = readonly unknown[] | []

/** A `Prompt` in which a misspelt role does not compile. */
export type CheckedPrompt<Given extends Roles> =
  string | { readonly [Index in keyof Given]: MediaMessage | Tool | CheckedMessage<Given[Index]> }

const ROLE = oneOf('system', 'developer', 'user', 'assistant', 'tool')

// Templates and grammars put a tool's name between their own punctuation, unescaped.
const TOOL_NAME = /^[\p{L}\p{N}_.:/-]{1,128}$/u

function optionalText(value: unknown, name: string): string {
  if (value === undefined || value === null) return ''
  if (typeof value !== 'string') throw invalid('a string', name, value)
  return value
}

function functionIn(item: JsonObject, name: string): JsonObject & { name: string } {
  const fields = fieldsOf(item)
  if (typeof fields.name === 'string' && TOOL_NAME.test(fields.name)) {
    return { ...fields, name: fields.name }
  }
  throw invalid('up to 128 letters, digits and _ . : / -', `${name}.name`, fields.name)
}

/** Templates take only objects. Anything else is kept in one, so that the model can try again. */
function argumentsOf(given: unknown, name: string): string {
  const json = typeof given === 'string' ? given : (dataAsJson(given || {}, name) ?? show(given))
  try {
    const values = readJson(json || {}, name, 'INVALID_ARGUMENT')
    if (!isObject(values)) return toJson({ invalid_arguments: values })
    // Written again, a number of this many digits would be rounded.
    return /\d{16}/.test(json) ? json.trim() : toJson(values)
  } catch (error) {
    if (Object(error).code !== 'INVALID_ARGUMENT') throw error
    return toJson({ invalid_arguments: json })
  }
}

function readCall(call: unknown, name: string): NativeMessage['tool_calls'][number] {
  if (!isObject(call)) throw invalid('an object', name, call)
  const fields = functionIn(call, name)
  const values = argumentsOf(fields.arguments, `${name}.arguments`)
  return { id: optionalText(call.id, `${name}.id`), name: fields.name, arguments: values }
}

/** A result that is neither text nor a list of parts is shown as JSON. */
function resultOf(item: JsonObject, name: string): unknown {
  const { content } = item
  if (content === undefined) return 'content' in item ? '' : content
  if (typeof content === 'string' || isListOfParts(content)) return content
  return dataAsJson(content, name) ?? content
}

function contentOf(item: JsonObject, role: string, name: string): unknown {
  if (item.type === 'media') return [item]
  if (role === 'tool') return resultOf(item, name)
  return item.content ?? (role === 'assistant' ? '' : item.content)
}

function reasoningOf(item: JsonObject, name: string): string {
  const key = ['reasoning_content', 'reasoning', 'thinking'].find(
    (each) => (item[each] ?? '') !== ''
  )
  return key === undefined ? '' : optionalText(item[key], `${name}.${key}`)
}

function readMessage(item: JsonObject, name: string, tally: Tally): NativeMessage {
  const role = ROLE.parse(item.role ?? (item.type === 'media' ? 'user' : undefined), name)
  if (role === undefined) throw invalid(ROLE.expects, `${name}.role`, item.role)
  const calls = item.tool_calls ?? (item.function_call ? [item.function_call] : [])
  if (!Array.isArray(calls)) throw invalid('a list', `${name}.tool_calls`, calls)
  return {
    role,
    ...readContent(contentOf(item, role, `${name}.content`), `${name}.content`, tally),
    reasoning_content: reasoningOf(item, name),
    tool_calls: Array.from(calls, (call, index) => readCall(call, `${name}.tool_calls[${index}]`)),
    tool_call_id: optionalText(item.tool_call_id, `${name}.tool_call_id`),
    name: optionalText(item.name, `${name}.name`)
  }
}

function readTool(item: JsonObject, name: string, warnings: string[]): NativeChat['tools'][number] {
  const fields = functionIn(item, name)
  const label = `the parameters of tool ${show(fields.name)}`
  const given = readSchema(fields.parameters === true ? {} : asMap(fields.parameters ?? {}), label)
  if (!isObject(given)) throw invalid('a JSON Schema of an object', label, given)
  const parameters = Object.keys(given).length > 0 ? given : { type: 'object', properties: {} }
  const enforced = enforceableArguments(parameters, label)
  warnings.push(...enforced.warnings)
  return {
    name: fields.name,
    description: optionalText(fields.description, `${name}.description`),
    parameters: toJson(parameters),
    enforced: enforced.json
  }
}

function lengthOf(value: unknown): number {
  if (typeof value === 'string') return value.length
  return Object.values(value ?? {}).reduce((sum: number, each) => sum + lengthOf(each), 0)
}

interface ReadPrompt extends NativeChat {
  warnings: string[]
  /** By the tool's name: what its finished arguments are checked against. */
  toolSchemas: Map<string, unknown>
}

export function readPrompt(prompt: unknown): ReadPrompt {
  const items = typeof prompt === 'string' ? [{ role: 'user', content: prompt }] : prompt
  if (!Array.isArray(items)) throw invalid('a string or a list of messages', 'the prompt', prompt)
  checkPromptSize(items)
  const chat: NativeChat = { messages: [], tools: [] }
  const warnings: string[] = []
  const toolSchemas = new Map<string, unknown>()
  const tally = { images: 0, bytes: 0 }
  let length = 0
  for (const [index, item] of items.entries()) {
    const name = `prompt[${index}]`
    if (!isObject(item)) throw invalid('a message or a tool', name, item)
    if (isTool(item)) {
      const tool = readTool(item, name, warnings)
      if (chat.tools.some((other) => other.name === tool.name)) {
        throw new LlmError('INVALID_ARGUMENT', `Two tools have the name ${show(tool.name)}.`)
      }
      chat.tools.push(tool)
      const { parameters } = fieldsOf(item)
      toolSchemas.set(tool.name, isStandard(parameters) ? parameters : JSON.parse(tool.parameters))
      length += tool.description.length + tool.parameters.length
    } else {
      const message = readMessage(item, name, tally)
      chat.messages.push(message)
      length += lengthOf({ ...message, role: '', images: message.images.map(({ text }) => text) })
    }
    checkLimit('promptLength', length, 'characters in the prompt')
  }
  return { ...chat, messages: joinImages(withLateResults(chat.messages)), warnings, toolSchemas }
}
