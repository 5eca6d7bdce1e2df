// From a conversation as native code keeps it to a prompt as `run` takes it.
import type { AssistantMessage } from '../core/types'
import type { StoredChat, StoredMessage } from '../protocol/chat'
import type { ContentPart } from './content'

/** A message of a conversation. Its content is a list only if it has images. */
export interface SavedMessage extends Omit<AssistantMessage, 'role' | 'content'> {
  role: 'system' | 'developer' | 'user' | 'assistant' | 'tool'
  content: string | ContentPart[]
  tool_call_id?: string
  name?: string
  type?: undefined
}

/** A tool of a conversation. It has no `role`, which tells it from a message. */
export interface SavedTool
  extends Partial<Record<Exclude<keyof SavedMessage, 'type' | 'name'>, undefined>> {
  type: 'function'
  name: string
  description: string
  parameters: object
}

function messageOf({ images, tool_calls: calls, ...message }: StoredMessage): SavedMessage {
  const partsOf = (text: string): ContentPart[] => (text ? [{ type: 'text', text }] : [])
  const parts = images?.flatMap((image): ContentPart[] => [
    ...partsOf(image.text),
    { type: 'media', content: 'data' in image ? Buffer.from(image.data, 'base64') : image.path }
  ])
  return {
    ...message,
    role: message.role as SavedMessage['role'],
    ...(parts && { content: [...parts, ...partsOf(message.content)] }),
    ...(calls && {
      tool_calls: calls.map(({ id, ...call }) => ({ id, type: 'function', function: call }))
    })
  }
}

/** The tools come last, so that a message's index is what `rewind` counts. */
export function promptOf({ messages, tools }: StoredChat): (SavedMessage | SavedTool)[] {
  const definitions = tools.map(({ name, description, parameters }): SavedTool => {
    return { type: 'function', name, description, parameters: JSON.parse(parameters) }
  })
  return [...messages.map(messageOf), ...definitions]
}
