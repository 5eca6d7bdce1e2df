// The texts that stand in for a call's result until it has one. Saved conversations and apps'
// histories have these words, and are read by them, so the words must not change.
import type { NativeMessage } from '../protocol/chat'

/** From the moment that a call is saved until its tool has ended. */
export const UNKNOWN_OUTCOME =
  'The outcome of this call is unknown: it was interrupted, and may or may not have taken effect.'

/** Told in a sentence that a call was not run, a small model often goes on to report its success. */
export const notDone = (reason: string): string =>
  `{"success": false, "status": "not done", "reason": "${reason}"}`

export const AWAITS_APPROVAL = notDone('The user has not approved this action.')

export const isPlaceholder = (content: string | undefined): boolean =>
  content === UNKNOWN_OUTCOME || content === AWAITS_APPROVAL

/** An app appends results to its own history. A late one takes the place of its call's placeholder. */
export function withLateResults(messages: NativeMessage[]): NativeMessage[] {
  const settled: NativeMessage[] = []
  const placeholders = new Map<string, number>() // Of the latest step, by the call's id.
  for (const message of messages) {
    const { role, tool_call_id: id, content } = message
    if (role === 'assistant') placeholders.clear()
    const isResult = role === 'tool' && id !== ''
    const place = (isResult ? placeholders.get(id) : undefined) ?? settled.length
    settled[place] = message
    if (isResult && isPlaceholder(content)) placeholders.set(id, place)
    else if (isResult) placeholders.delete(id)
  }
  return settled
}
