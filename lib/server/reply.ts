// The one stream of events that every API is translated from.
import { LlmError } from '../core/errors'
import type { RunEvent, Stats, ToolCall } from '../core/types'
import type { Response } from '../response/response'

export type Piece = Exclude<RunEvent, { type: 'tool-call' | 'reasoning-end' }>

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
  if (stopReason === 'predictionLimit') return 'token-limit'
  if (calls.length > 0) return 'calls'
  if (stopReason === 'loop') return 'token-limit'
  return stopReason === 'antiprompt' ? 'stop-string' : 'answer'
}

/** Gives each piece to `take`, but for the markup of a call that was cut off. */
export async function follow(response: Response, take: (piece: Piece) => void): Promise<Ending> {
  for await (const event of response.takeEvents()) {
    if (event.type === 'tool-call' || event.type === 'reasoning-end') continue
    if (event.type !== 'text' || !event.isCutCall) take(event)
  }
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
