// A tool loop's result, from those of its runs.
import type { ToolMessage } from '../conversations/hold'
import { NO_STATS } from '../core/no-stats'
import type { AssistantMessage, Result, Stats, ToolCall } from '../core/types'

/**
 * The result of a tool loop. `text`, `object` and `message` are those of the last step.
 * `reasoning`, `toolCalls` and the counts of generated and evaluated tokens cover all steps.
 *
 * @category Tools
 */
export interface ActResult<Output = unknown> extends Result<Output> {
  /** All the messages that the loop has added to the history. */
  messages: (AssistantMessage | ToolMessage)[]
  /** The result of each run of the model. */
  steps: Result[]
  /**
   * The calls that wait for the user's approval. To go on, call `act` again with the option
   * `approvals`.
   */
  pending: ToolCall[]
  /** The calls of earlier loops that were interrupted. Each may or may not have taken effect. */
  unknownCalls: ToolCall[]
}

const COUNTS = [
  'promptTokens',
  'cachedPromptTokens',
  'generatedTokens',
  'reasoningTokens',
  'trialTokens',
  'draftTokens',
  'acceptedDraftTokens',
  'contextSlides',
  'visionEncodeMs'
] as const

export function totalStats(steps: Result[], backendDevice: Stats['backendDevice']): Stats {
  const all = steps.map(({ stats }) => stats)
  const total = { backendDevice, ...NO_STATS, ...all.at(-1), TTFT: all[0]?.TTFT ?? 0 }
  for (const key of COUNTS) total[key] = all.reduce((sum, each) => sum + each[key], 0)
  return total
}

/** A loop that begins and ends with pending calls has no steps. */
export function joinedSteps(steps: Result[]): Omit<Result, 'stats' | 'warnings'> {
  return {
    text: '',
    message: { role: 'assistant', content: '' },
    ...steps.at(-1),
    reasoning: steps.flatMap(({ reasoning }) => reasoning || []).join('\n\n'),
    toolCalls: steps.flatMap(({ toolCalls }) => toolCalls)
  }
}
