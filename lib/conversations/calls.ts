// The tool calls in a chat, and what became of each.
import { isPlaceholder, UNKNOWN_OUTCOME } from '../options/late-results'
import type { StoredChat, StoredMessage } from '../protocol/chat'
import { keepingOnly } from './chat'

type StoredCall = NonNullable<StoredMessage['tool_calls']>[number]

export interface PastCall extends StoredCall {
  /** Undefined if the chat has no result for it. */
  result: string | undefined
  /** The index of the message that has made it. */
  at: number
}

function resultsAfter(messages: StoredMessage[], at: number): StoredMessage[] {
  let end = at + 1
  while (messages[end]?.role === 'tool') end++
  return messages.slice(at + 1, end)
}

/** A result answers the call that it names, or else the first one that is still open. */
function callsAt(messages: StoredMessage[], at: number): PastCall[] {
  const calls = (messages[at]?.tool_calls ?? []).map(
    (call): PastCall => ({ ...call, result: undefined, at })
  )
  for (const { tool_call_id, content } of calls.length > 0 ? resultsAfter(messages, at) : []) {
    const open = calls.filter(({ result }) => result === undefined)
    const call = open.find(({ id }) => id === tool_call_id) ?? open[0]
    if (call) call.result = content
  }
  return calls
}

export const callsIn = (messages: StoredMessage[]): PastCall[] =>
  messages.flatMap((_, at) => callsAt(messages, at))

export const isUnknown = ({ result = UNKNOWN_OUTCOME }: PastCall): boolean =>
  result === UNKNOWN_OUTCOME

/** Each call that has no result gets one which says that its outcome is unknown. */
export function withAllResults(chat: StoredChat): StoredChat {
  const messages = [...chat.messages]
  const open = callsIn(messages).filter(({ result }) => result === undefined)
  // From the end, so that the indexes of the others still hold.
  for (const { id, at } of open.reverse()) {
    const result = { role: 'tool', content: UNKNOWN_OUTCOME, ...(id && { tool_call_id: id }) }
    messages.splice(at + 1 + resultsAfter(chat.messages, at).length, 0, result)
  }
  return { ...chat, messages }
}

/** The index of the placeholder for a call's result, or -1. */
export const placeholderOf = ({ messages }: StoredChat, id: string | undefined): number =>
  messages.findLastIndex(
    ({ tool_call_id, content }) => tool_call_id === id && isPlaceholder(content)
  )

/** Undefined if the chat does not wait for this result. */
export function withResult(chat: StoredChat, result: StoredMessage): StoredChat | undefined {
  const index = placeholderOf(chat, result.tool_call_id)
  return index < 0 ? undefined : { ...chat, messages: chat.messages.with(index, result) }
}

/** For `tools_compact`. A step with an unknown outcome stays, so that its call is not run again. */
export function withoutTools(chat: StoredChat): StoredChat {
  const { messages } = chat
  const steps = callsIn(messages).filter(isUnknown)
  const spared = new Set(steps.flatMap(({ at }) => [messages[at], ...resultsAfter(messages, at)]))
  const isKept = (message: StoredMessage): boolean =>
    (message.role !== 'tool' && !message.tool_calls) || spared.has(message)
  return { ...keepingOnly(chat, messages.filter(isKept)), tools: [] }
}
