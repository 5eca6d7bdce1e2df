// From a chat request's messages and tools to a prompt. Only the fields that are named here are
// copied, so that a request cannot reach the parts of a prompt that name files.
import { invalid } from '../core/errors'
import { isObject, type JsonObject, jsonLength } from '../core/json'
import { formatInstruction } from '../options/answer-format'
import type { Prompt } from '../options/prompt'

function listAt(value: unknown, name: string): JsonObject[] {
  if (!Array.isArray(value)) throw invalid('a list', name, value)
  const wrong = value.findIndex((item) => !isObject(item))
  if (wrong >= 0) throw invalid('an object', `${name}[${wrong}]`, value[wrong])
  return value
}

/** The model takes only `data:` URLs, and refuses any other. */
function partOf(part: JsonObject, name: string): object {
  if (part.type === 'text') return { type: 'text', text: part.text }
  if (part.type === 'refusal') return { type: 'text', text: part.refusal }
  if (part.type !== 'image_url') throw invalid("'text' or 'image_url'", `${name}.type`, part.type)
  const { image_url: image } = part
  return { type: 'image_url', image_url: { url: isObject(image) ? image.url : image } }
}

function messageOf(message: JsonObject, name: string): JsonObject {
  const { role, content, reasoning_content, reasoning, tool_calls, function_call, tool_call_id } =
    message
  const parts = Array.isArray(content) ? listAt(content, `${name}.content`) : undefined
  return {
    role: role === 'function' ? 'tool' : role,
    content: parts?.map((part, index) => partOf(part, `${name}.content[${index}]`)) ?? content,
    reasoning_content: reasoning_content ?? reasoning,
    tool_calls,
    function_call,
    tool_call_id,
    name: message.name
  }
}

function toolOf(tool: JsonObject, name: string): object {
  if (!isObject(tool.function)) throw invalid('an object', `${name}.function`, tool.function)
  return { type: 'function', function: tool.function }
}

/** A system message of its own would take the place of `config.system_prompt`. */
function explainFormat(messages: JsonObject[], format: unknown): void {
  const question = messages.findLast(({ role }) => role === 'user')
  if (!question || !isObject(format) || format.type !== 'json_schema') return
  jsonLength(format, 'response_format') // Refuses one that is too large or too deep.
  const { content } = question
  const text = formatInstruction(Object(format.json_schema))
  const parts = Array.isArray(content) ? content : [{ type: 'text', text: content }]
  question.content = [...parts, { type: 'text', text }]
}

export function promptOf(body: JsonObject): Prompt {
  const messages = listAt(body.messages, 'messages').map((each, index) =>
    messageOf(each, `messages[${index}]`)
  )
  const tools = listAt(body.tools ?? [], 'tools').map((each, index) =>
    toolOf(each, `tools[${index}]`)
  )
  explainFormat(messages, body.response_format)
  return [...messages, ...tools] as Prompt // `run` checks the rest.
}
