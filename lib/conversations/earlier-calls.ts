// What a tool loop must know of the calls before it, so that it runs none of them twice.

import { withLongNumbers } from '../core/exact-json'
import { isObject } from '../core/json'
import { AWAITS_APPROVAL, notDone } from '../options/late-results'
import type { StoredMessage } from '../protocol/chat'
import { callsIn, isUnknown, type PastCall } from './calls'

/** The results of calls that were not run. They too are read back from saved conversations. */
export const NOT_RUN = {
  cancelled: 'The call was cancelled.',
  afterUnknown:
    'This call was not run, as an equal call may already have taken effect. Tell the user that its outcome is unknown.',
  pending: AWAITS_APPROVAL,
  refused: notDone('The user declined this action. Do not try it again.'),
  notAsked: notDone('The user could not be asked to approve this action.')
}

export interface EarlierCalls {
  /** Those that were interrupted, and have not been run again since. */
  unknown: PastCall[]
  /** Whether the last step before this loop has any of those. */
  wasInterrupted: boolean
  /** Those that have been run since the user's last message. */
  ofThisTurn: PastCall[]
  /** Those that the user has refused since their last message. */
  refused: PastCall[]
  /** Those of the last step that wait for approval. */
  pending: PastCall[]
}

/** Whether a loop asks before its first step, or after it. That step's calls are not earlier ones. */
export type Moment = 'before-first-step' | 'after-first-step'

/** Equal calls have the same key, whatever the order and the layout of their arguments. */
export function keyOf(name: string, argumentsText: string): string {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value
  const exact = withLongNumbers(argumentsText, (digits) => `{"digits": "${digits}"}`)
  return JSON.stringify([name, JSON.parse(exact)], sorted)
}

export function earlierCalls(messages: StoredMessage[], moment: Moment): EarlierCalls {
  const lastOf = (role: string, list: StoredMessage[]): number =>
    list.findLastIndex((message) => message.role === role)
  const end = moment === 'after-first-step' ? lastOf('assistant', messages) : messages.length
  const before = messages.slice(0, Math.max(0, end))
  const calls = callsIn(before)
  const made = calls.filter(({ result = '' }) => !Object.values(NOT_RUN).includes(result))
  const unknown = new Map<string, PastCall>()
  for (const call of made) {
    if (!isUnknown(call) && unknown.size === 0) continue
    const key = keyOf(call.name, call.arguments)
    if (isUnknown(call)) unknown.set(key, call)
    else if (unknown.get(key)?.at !== call.at) unknown.delete(key)
  }
  const [lastStep, lastQuestion] = [lastOf('assistant', before), lastOf('user', before)]
  return {
    unknown: [...unknown.values()],
    wasInterrupted: [...unknown.values()].some(({ at }) => at === lastStep),
    ofThisTurn: made.filter((call) => call.at > lastQuestion && !isUnknown(call)),
    refused: calls.filter(({ at, result }) => at > lastQuestion && result === NOT_RUN.refused),
    pending: calls.filter(({ at, result }) => at === lastStep && result === NOT_RUN.pending)
  }
}
