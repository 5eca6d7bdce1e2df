// Shows a reply as it comes: the answer on standard output, the rest on standard error.

import type { ActEvent } from '../act/response'
import { reasonOf } from '../core/errors'
import type { Result, Stats } from '../core/types'
import { bar, clearStatus, lineBreaker, showStatus } from './status'
import { dim, endLine, note, shortened, write } from './terminal'

export interface Display {
  isQuiet: boolean | undefined
  cap: number | undefined
  /** The keys that work meanwhile. */
  keys: string
}

const WARNINGS: Partial<Record<Stats['stopReason'], string>> = {
  predictionLimit: 'The reply was cut off at its limit, which is predict.',
  contextOverflow: 'The reply was cut off, as the context is full. Try --set ctx_size=N.',
  timeLimit: 'The reply was cut off at its time limit.',
  loop: 'The reply was cut off, as it kept repeating itself.',
  cancelled: 'Cancelled.'
}

function summaryOf({ generatedTokens, reasoningTokens, reasoningEnd, TPS }: Stats): string {
  const thought = reasoningEnd ? `, ${reasoningTokens} of them reasoning (${reasoningEnd})` : ''
  return `${generatedTokens} tokens${thought}, at ${TPS.toFixed(1)} a second`
}

/** How much of a tool's result is shown. */
const SHOWN_LENGTH = 200

function showResult({ name, content, error }: Extract<ActEvent, { type: 'tool-result' }>): void {
  const shown = error === undefined ? content : reasonOf(error)
  const text = typeof shown === 'string' ? shown.replace(/\s+/g, ' ') : '[image or sound]'
  clearStatus()
  note(`${name}: ${shortened(text, SHOWN_LENGTH)}`)
}

/** A run's response, or a tool loop's. */
interface Reply {
  events(): AsyncIterable<ActEvent>
  result(): Promise<Result>
}

export async function showReply(response: Reply, display: Display): Promise<void> {
  const { isQuiet, cap, keys } = display
  const broken = lineBreaker()
  let thought = 0 // About one event for each token.
  try {
    for await (const event of response.events()) {
      if (event.type === 'text') {
        clearStatus()
        write(process.stdout, event.text)
      } else if (event.type === 'reasoning' && !isQuiet) {
        const count = Math.min(++thought, cap ?? thought)
        const meter = cap ? `${bar(count / cap)} ${count} of ${cap}` : `${count}`
        showStatus(`Thinking ${meter} tokens   ${keys}`)
        write(process.stderr, broken(event.text), dim)
      } else if (event.type === 'step') {
        thought = 0
        endLine(process.stdout)
      } else if (event.type === 'tool-result' && !isQuiet) {
        showResult(event)
      } else if (event.type === 'prefill' && !isQuiet) {
        showStatus(
          `Reading ${bar(event.done / event.total)} ${event.done} of ${event.total} tokens`
        )
      }
    }
  } finally {
    clearStatus()
    for (const stream of [process.stdout, process.stderr]) endLine(stream)
  }
  const { stats } = await response.result()
  const warning = WARNINGS[stats.stopReason]
  if (warning) note(warning)
  else if (!isQuiet && stats.generatedTokens > 0) note(summaryOf(stats))
}
