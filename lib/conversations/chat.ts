// How a conversation's chat grows and shrinks. No function here changes the chat that it is given.
import { invalid } from '../core/errors'
import { toJson } from '../core/json'
import type { StoredChat, StoredMessage } from '../protocol/chat'

export const NO_CHAT: StoredChat = { messages: [], tools: [] }

export const isInstruction = ({ role }: StoredMessage): boolean =>
  role === 'system' || role === 'developer'

const isEqual = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b)

/** As native code would give it back: without empty fields, and with well-formed text. */
export function asStored(message: StoredMessage): StoredMessage {
  const isKept = ([key, value]: [string, { length: number }]): boolean =>
    key === 'content' || value.length > 0
  return JSON.parse(toJson(Object.fromEntries(Object.entries(message).filter(isKept))))
}

/** The system and developer messages at the head, and all that follow. */
function split(messages: StoredMessage[]): [StoredMessage[], StoredMessage[]] {
  const end = messages.findIndex((message) => !isInstruction(message))
  return end < 0 ? [messages, []] : [messages.slice(0, end), messages.slice(end)]
}

/** Each new message takes the place of the next old one of its role. */
function mergedInstructions(old: StoredMessage[], added: StoredMessage[]): StoredMessage[] {
  const left = [...added]
  const merged = old.map((message) => {
    const index = left.findIndex(({ role }) => role === message.role)
    return index < 0 ? message : (left.splice(index, 1)[0] as StoredMessage)
  })
  const comesFirst = left[0]?.role === 'system' && !old.some(({ role }) => role === 'system')
  return comesFirst ? [...left, ...merged] : [...merged, ...left]
}

/**
 * The chat with a run's messages and tools. A change of the instructions or the tools costs the whole
 * KV cache, so the header is then made anew too.
 */
export function extended(chat: StoredChat, added: StoredChat, keepsTools: boolean): StoredChat {
  const [oldHead, oldTurns] = split(chat.messages)
  const [newHead, newTurns] = split(added.messages.map(asStored))
  const head = mergedInstructions(oldHead, newHead)
  const isOffered = ({ name }: { name: string }): boolean =>
    keepsTools || added.tools.some((tool) => tool.name === name)
  const offered = [...chat.tools.filter(isOffered), ...added.tools]
  const tools = [...new Map(offered.map((tool) => [tool.name, tool])).values()]
  const header = isEqual([head, tools], [oldHead, chat.tools]) ? chat.header : undefined
  return { ...chat, messages: [...head, ...oldTurns, ...newTurns], tools, header }
}

/** The reply takes the place of the last message if it `continues` that. */
export function withReply(chat: StoredChat, reply: StoredMessage, continues: boolean): StoredChat {
  const { messages } = chat
  const last = continues ? messages.at(-1) : undefined
  const { reasoning_content, tool_calls, ...kept } = last ?? reply
  return {
    ...chat,
    messages: [...(last ? messages.slice(0, -1) : messages), { ...kept, ...reply }]
  }
}

/** Puts the bytes of each image in the place of its path. */
export function withImages(chat: StoredChat, dataAt: Record<string, string>): StoredChat {
  if (Object.keys(dataAt).length === 0) return chat
  const filled = ({ images, ...message }: StoredMessage): StoredMessage => ({
    ...message,
    ...(images && {
      images: images.map((image) =>
        'path' in image ? { text: image.text, data: String(dataAt[image.path]) } : image
      )
    })
  })
  return { ...chat, messages: chat.messages.map(filled) }
}

/** How many messages have slid out of a context of this size. */
export const skippedIn = ({ window }: StoredChat, context: number): number =>
  window?.context === context ? window.skipped : 0

export const withWindow = (chat: StoredChat, context: number, skipped: number): StoredChat => ({
  ...chat,
  window: skipped > 0 ? { context, skipped } : undefined
})

/** The chat without the old turns that have slid out of a context of this size. */
export function visiblePart(chat: StoredChat, context: number): StoredChat {
  const skipped = skippedIn(chat, context)
  let seen = 0
  const messages = chat.messages.filter((message) => isInstruction(message) || ++seen > skipped)
  return { messages, tools: chat.tools, header: chat.header }
}

/** The chat with only these of its messages. */
export function keepingOnly(chat: StoredChat, kept: StoredMessage[]): StoredChat {
  const { context = 0, skipped = 0 } = chat.window ?? {}
  const unseen = new Set(chat.messages.filter((each) => !isInstruction(each)).slice(0, skipped))
  const stillUnseen = kept.filter((message) => unseen.has(message))
  return withWindow({ ...chat, messages: kept }, context, stillUnseen.length)
}

/** Keeps the first `count` messages, or removes the last `-count`. */
export function rewound(chat: StoredChat, count: number): StoredChat {
  const { length } = chat.messages
  if (Math.abs(count) > length) {
    throw invalid(`at most ${length}, the number of messages,`, 'count', count)
  }
  const messages = chat.messages.slice(0, count)
  // Turns that had slid out of the context come back if the model would see no earlier turn.
  const turns = messages.filter((message) => !isInstruction(message)).length
  const window = (chat.window?.skipped ?? 0) + 2 > turns ? undefined : chat.window
  return { ...chat, messages, window, header: messages.length > 0 ? chat.header : undefined }
}

/** A later turn may have replaced the instructions, or continued a reply. */
export function beginsWith(chat: StoredChat, start: StoredChat): boolean {
  return start.messages.every((old, index) => {
    const now = chat.messages[index]
    return now?.role === old.role && (isInstruction(old) || now.content.startsWith(old.content))
  })
}
