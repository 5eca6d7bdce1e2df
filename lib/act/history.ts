// What a tool loop reads from its prompt.
import type { PastCall } from '../conversations/calls'
import { parseWithBigInts } from '../core/exact-json'
import { isObject } from '../core/json'
import type { ToolCall } from '../core/types'
import { readPrompt } from '../options/prompt'
import { isTool } from '../options/prompt-size'
import type { StoredMessage } from '../protocol/chat'

/** The prompt's messages. Only their text is read. */
export function messagesIn(items: unknown[]): StoredMessage[] {
  const messages = items
    .filter(isObject)
    .filter((item) => !isTool(item))
    .map(({ type, role = 'user', content, ...fields }) => {
      return { ...fields, role, content: typeof content === 'string' ? content : '' }
    })
  return readPrompt(messages).messages
}

/** Its arguments are neither checked nor transformed. */
export function asToolCall({ id, name, arguments: argumentsText }: PastCall): ToolCall {
  const values = parseWithBigInts(argumentsText) as ToolCall['arguments']
  return { id, name, arguments: values, argumentsText }
}
