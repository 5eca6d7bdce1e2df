// The one stream of events that every API is translated from.
import { LlmError } from '../core/errors'
import type { RunEvent, Stats, ToolCall } from '../core/types'
import type { TokenLogprobs } from '../protocol/events'
import type { Response } from '../response/response'

/** A piece of the answer, with the log probabilities of its tokens if those were asked for. */
export interface Text {
  type: 'text'
  text: string
  logprobs: TokenLogprobs[]
}

export type Piece =
  Text | Exclude<RunEvent, { type: 'text' | 'object' | 'logprob' | 'tool-call' | 'reasoning-end' }>

export type Finish = 'answer' | 'stop-string' | 'calls' | 'token-limit' | 'full-context'

/** In tokens. `prompt` includes `cached`, and `generated` includes `reasoning`. */
export interface Usage {
  prompt: number
  cached: number
  generated: number
  reasoning: number
}

export interface Ending {
  finish: Finish
  stopString: string | null
  /** Those that are whole. Each fits its tool's schema. */
  calls: ToolCall[]
  usage: Usage
}

export const isCutOff = (finish: Finish): boolean =>
  finish === 'token-limit' || finish === 'full-context'

function finishOf({ stopReason }: Stats, calls: ToolCall[]): Finish {
  if (stopReason === 'cancelled') throw new LlmError('CANCELLED', 'The run was cancelled.')
  if (stopReason === 'contextOverflow') return 'full-context'
  if (stopReason === 'predictionLimit' || stopReason === 'timeLimit') return 'token-limit'
  if (calls.length > 0) return 'calls'
  if (stopReason === 'loop') return 'token-limit'
  return stopReason === 'antiprompt' ? 'stop-string' : 'answer'
}

const isScored = ({ text, logprobs }: Text): boolean =>
  logprobs.reduce((sum, { chosen }) => sum + chosen.bytes.length, 0) >= Buffer.byteLength(text)

/** A run gives log probabilities just after their text, and clients expect both in one piece. */
async function takePieces(response: Response, take: (piece: Piece) => void): Promise<void> {
  let waiting: Text | undefined
  const flush = (): void => {
    if (waiting) take(waiting)
    waiting = undefined
  }
  for await (const event of response.takeEvents()) {
    if (event.type === 'object') continue
    if (event.type === 'logprob') {
      waiting ??= { type: 'text', text: '', logprobs: [] }
      waiting.logprobs.push(event)
    } else if (event.type === 'text') {
      if (event.isCutCall) continue
      flush()
      waiting = { type: 'text', text: event.text, logprobs: [] }
    } else {
      flush()
      if (event.type !== 'tool-call' && event.type !== 'reasoning-end') take(event)
    }
    if (waiting && (!response.hasLogprobs || isScored(waiting))) flush()
  }
  flush()
}

/** Gives each piece to `take`, but for the markup of a call that was cut off. */
export async function follow(response: Response, take: (piece: Piece) => void): Promise<Ending> {
  await takePieces(response, take)
  const { stats, toolCalls: calls } = await response.result()
  // No API has a place for an error in a call, and a client must not just make it.
  for (const { error } of calls) if (error) throw error
  const usage = {
    prompt: stats.promptTokens + stats.cachedPromptTokens,
    cached: stats.cachedPromptTokens,
    generated: stats.generatedTokens,
    reasoning: stats.reasoningTokens
  }
  return { finish: finishOf(stats, calls), stopString: stats.stopString ?? null, calls, usage }
}
