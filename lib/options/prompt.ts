import { invalid, LlmError, show } from '../core/errors'
import { isObject, type JsonObject, readJson, toJson } from '../core/json'
import { checkLimit } from '../core/limits'
import type { NativeChat, NativeMessage } from '../native/protocol'
import { enforceableArguments, readSchema } from '../schema/enforceable'
import { type ContentPart, joinImages, readContent, type Tally } from './content'
import { oneOf } from './kinds'
import { checkPromptSize, fieldsOf, isTool } from './prompt-size'

interface Call {
  name: string
  arguments?: string | Record<string, unknown>
}

export interface Message {
  role: 'system' | 'developer' | 'user' | 'assistant' | 'tool' | (string & {})
  content?: string | readonly ContentPart[] | null
  reasoning_content?: string | null
  tool_calls?: readonly ({ id?: string; type?: 'function' } & (Call | { function: Call }))[] | null
  tool_call_id?: string
  name?: string
}

interface ToolDefinition {
  name: string
  description?: string
  /** A JSON Schema of an object. */
  parameters?: object
}

export type Tool = { type: 'function' } & (ToolDefinition | { function: ToolDefinition })

/** An image, as a file's bytes or its path. It joins the user's messages next to it. */
export interface MediaMessage {
  role: 'user'
  type: 'media'
  content: Uint8Array | ArrayBuffer | string
}

/** One user message, or a list of messages, images and tools. */
export type Prompt = string | readonly (Message | MediaMessage | Tool)[]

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

function readCall(call: unknown, name: string): NativeMessage['tool_calls'][number] {
  if (!isObject(call)) throw invalid('an object', name, call)
  const fields = functionIn(call, name)
  const values = readJson(fields.arguments || {}, `${name}.arguments`, 'INVALID_ARGUMENT')
  if (!isObject(values)) throw invalid('an object', `${name}.arguments`, values)
  return { id: optionalText(call.id, `${name}.id`), name: fields.name, arguments: toJson(values) }
}

function readMessage(item: JsonObject, name: string, tally: Tally): NativeMessage {
  const isMedia = item.type === 'media'
  const role = ROLE.parse(item.role ?? (isMedia ? 'user' : undefined), name)
  if (role === undefined) throw invalid(ROLE.expects, `${name}.role`, item.role)
  const calls = item.tool_calls ?? []
  if (!Array.isArray(calls)) throw invalid('a list', `${name}.tool_calls`, calls)
  const content = isMedia ? [item] : (item.content ?? (role === 'assistant' ? '' : item.content))
  return {
    role,
    ...readContent(content, `${name}.content`, tally),
    reasoning_content: optionalText(item.reasoning_content, `${name}.reasoning_content`),
    tool_calls: Array.from(calls, (call, index) => readCall(call, `${name}.tool_calls[${index}]`)),
    tool_call_id: optionalText(item.tool_call_id, `${name}.tool_call_id`),
    name: optionalText(item.name, `${name}.name`)
  }
}

function readTool(item: JsonObject, name: string, warnings: string[]): NativeChat['tools'][number] {
  const fields = functionIn(item, name)
  const label = `the parameters of tool ${show(fields.name)}`
  const given = readSchema(fields.parameters ?? {}, label)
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

export function readPrompt(prompt: unknown): NativeChat & { warnings: string[] } {
  const items = typeof prompt === 'string' ? [{ role: 'user', content: prompt }] : prompt
  if (!Array.isArray(items)) throw invalid('a string or a list of messages', 'the prompt', prompt)
  checkPromptSize(items)
  const chat: NativeChat = { messages: [], tools: [] }
  const warnings: string[] = []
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
      length += tool.description.length + tool.parameters.length
    } else {
      const message = readMessage(item, name, tally)
      chat.messages.push(message)
      length += lengthOf({ ...message, role: '', images: message.images.map(({ text }) => text) })
    }
    checkLimit('promptLength', length, 'characters in the prompt')
  }
  return { ...chat, messages: joinImages(chat.messages), warnings }
}
