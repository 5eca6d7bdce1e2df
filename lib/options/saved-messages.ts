// From a conversation as native code keeps it to a prompt as `run` takes it.
import type { AssistantMessage } from '../core/types'
import type { StoredChat, StoredMessage } from '../protocol/chat'
import type { ContentPart } from './content'

/**
 * A message of a conversation, as `messages()` gives it.
 *
 * @category Prompts and runs
 */
export interface SavedMessage extends Omit<AssistantMessage, 'role' | 'content'> {
  /** Who wrote the message. */
  role: 'system' | 'developer' | 'user' | 'assistant' | 'tool'
  /** The message's text. It is a list of parts only if the message has images or sounds. */
  content: string | ContentPart[]
  /** In a tool's result, the id of the call that the message answers. */
  tool_call_id?: string
  /** The `name` that the message was given, if any. */
  name?: string
  /** A message has no `type`, which tells it from a {@link SavedTool}. */
  type?: undefined
}

/**
 * A tool of a conversation, as `messages()` gives it. A tool has no `role`, which tells it from a
 * {@link SavedMessage}.
 *
 * @category Tools
 */
export interface SavedTool
  extends Partial<Record<Exclude<keyof SavedMessage, 'type' | 'name'>, undefined>> {
  /** Marks the item as a tool. */
  type: 'function'
  /** The name by which the model calls the tool. */
  name: string
  /** Tells the model what the tool does. */
  description: string
  /** The JSON Schema of the tool's arguments. */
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
