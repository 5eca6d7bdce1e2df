// One chat of training data, as OpenAI spells it: { "messages": [...], "tools": [...] }.
import { invalid } from '../core/errors'
import { isObject, type JsonObject, toJson } from '../core/json'
import { boolean } from '../options/kinds'
import { readPrompt } from '../options/prompt'
import type { NativeMessage } from '../protocol/chat'
import type { TrainingChat } from '../protocol/training'

// JSON.parse would round a long integer, so it becomes a string that begins with a noncharacter.
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g
const MARK = '\uFDEF'
const MARKED = /"\uFDEF(-?\d+)"|\uFDEF(?=-?\d{16})/g

export function parseKeepingDigits(json: string): unknown {
  const mark = (word: string): string => (/^-?\d{16,}$/.test(word) ? `"${MARK}${word}"` : word)
  return JSON.parse(/\d{16}/.test(json) ? json.replace(STRING_OR_NUMBER, mark) : json)
}

const unmarked = (text: string): string => text.replace(MARKED, '$1')

/** With its keys in lower case, as a spreadsheet's columns may not be. */
function fieldsOf(value: unknown, name: string): JsonObject {
  if (!isObject(value)) throw invalid('an object', name, value)
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [key.trim().toLowerCase(), each])
  )
}

function listIn(chat: JsonObject, key: string): JsonObject[] {
  const list = chat[key] ?? []
  if (!Array.isArray(list)) throw invalid('a list', key, list)
  return list.map((each, index) => fieldsOf(each, `${key}[${index}]`))
}

function withTextContent(message: JsonObject): JsonObject {
  const isScalar = ['number', 'boolean'].includes(typeof message.content)
  return isScalar ? { ...message, content: String(message.content) } : message
}

function trainable(message: NativeMessage): NativeMessage {
  if (message.images.length > 0) throw new Error('only text can be trained on.')
  const tool_calls = message.tool_calls.map((call) => {
    if (!call.arguments.startsWith('{"invalid_arguments":')) {
      return { ...call, arguments: unmarked(call.arguments) }
    }
    throw new Error(`the arguments of ${call.name} are not a JSON object.`)
  })
  return { ...message, content: unmarked(message.content), tool_calls }
}

/** OpenAI's format keeps a message out of the loss with `"weight": 0`. */
function isLearned({ weight }: JsonObject): boolean {
  const isOn = (weight ?? '') === '' || boolean.parse(String(weight).replace(/\.0$/, ''), 'weight')
  if (isOn === undefined) throw invalid('0 or 1', 'weight', weight)
  return isOn
}

export function readTrainingChat(json: unknown): Omit<TrainingChat, 'place'> {
  const given = fieldsOf(json, 'the chat')
  const listed = listIn(given, 'messages')
  if (listed.length === 0) throw new Error('expected a list of "messages".')
  const definitions = listIn(given, 'tools').map((tool) => ({ ...tool, type: 'function' }))
  const { messages, tools } = readPrompt([...listed.map(withTextContent), ...definitions])
  const silent = listed.find(
    (each) => (each.content ?? each.tool_calls ?? each.function_call ?? null) === null
  )
  if (silent) throw new Error('a message has no "content".')
  return {
    chat: toJson({
      messages: messages.map(trainable),
      tools: tools.map((tool) => ({ ...tool, parameters: unmarked(tool.parameters), enforced: '' }))
    }),
    unlearned: listed.flatMap((each, index) => (isLearned(each) ? [] : [index]))
  }
}
