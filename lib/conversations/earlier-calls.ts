// What a tool loop must know of the calls before it, so that it runs none of them twice.

import { withLongNumbers } from '../core/exact-json'
import { isObject } from '../core/json'
import type { StoredMessage } from '../protocol/chat'
import { callsIn, isUnknown, type PastCall } from './calls'

/** The results of calls that were not run. They too are read back from saved conversations. */
export const NOT_RUN = {
  cancelled: 'The call was cancelled.',
  afterUnknown:
    'This call was not run, as an equal call may already have taken effect. Tell the user that its outcome is unknown.'
}

export interface EarlierCalls {
  /** Those that were interrupted, and have not been run again since. */
  unknown: PastCall[]
  /** Whether the last step before this loop has any of those. */
  wasInterrupted: boolean
  /** Those that have been run since the user's last message. */
  ofThisTurn: PastCall[]
}

/** Equal calls have the same key, whatever the order and the layout of their arguments. */
export function keyOf(name: string, argumentsText: string): string {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value
  const exact = withLongNumbers(argumentsText, (digits) => `{"digits": "${digits}"}`)
  return JSON.stringify([name, JSON.parse(exact)], sorted)
}

/** `messages` end with the loop's first step, whose calls are left out. */
export function earlierCalls(messages: StoredMessage[]): EarlierCalls {
  const lastOf = (role: string, list: StoredMessage[]): number =>
    list.findLastIndex((message) => message.role === role)
  const before = messages.slice(0, Math.max(0, lastOf('assistant', messages)))
  const made = callsIn(before).filter(({ result = '' }) => !Object.values(NOT_RUN).includes(result))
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
    ofThisTurn: made.filter((call) => call.at > lastQuestion && !isUnknown(call))
  }
}
