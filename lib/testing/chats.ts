// A scripted model's conversations, which change as docs/conversations.md says.
import { invalid } from '../core/errors'
import type { StoredChat } from '../options/saved-messages'
import type { NativeChat, NativeMessage } from '../protocol/chat'

type Stored = StoredChat['messages'][number]

export const NO_CHAT: StoredChat = { messages: [], tools: [] }

const isSystem = (message: Stored | undefined): boolean =>
  message?.role === 'system' || message?.role === 'developer'

function stored(message: NativeMessage): Stored {
  const isKept = ([key, value]: [string, { length: number }]): boolean =>
    key === 'content' || value.length > 0
  return Object.fromEntries(Object.entries(message).filter(isKept)) as Stored
}

export function extended(chat: StoredChat, added: NativeChat): StoredChat {
  const [old, news] = [[...chat.messages], added.messages.map(stored)]
  if (isSystem(news[0])) old.splice(0, Number(isSystem(old[0])), news.shift() as Stored)
  const tools = new Map([...chat.tools, ...added.tools].map((each) => [each.name, each]))
  return { messages: [...old, ...news], tools: [...tools.values()] }
}

export function withReply(chat: StoredChat, reply: Stored, continues: boolean): StoredChat {
  const last = chat.messages.at(-1)
  if (!continues || !last) return { ...chat, messages: [...chat.messages, reply] }
  const joined = { ...last, ...reply, content: last.content + reply.content }
  return { ...chat, messages: [...chat.messages.slice(0, -1), joined] }
}

export function rewound(chat: StoredChat, count: number): StoredChat {
  const { length } = chat.messages
  if (Math.abs(count) > length)
    throw invalid(`at most ${length}, the number of messages,`, 'count', count)
  return { ...chat, messages: chat.messages.slice(0, count) }
}

export function rendered({ messages, tools }: StoredChat): string {
  const lines = [
    ...tools.map(({ name, description }) => `tool ${name}: ${description}`),
    ...messages.map(({ role, content }) => `${role}: ${content}`)
  ]
  return `${lines.join('\n')}\nassistant: `
}
