import { LlmError } from '../core/errors'
import { cancelledError } from '../core/trigger'
import type { Stats } from '../core/types'
import type { Response } from './response'

/**
 * The result of `choose`.
 *
 * @category Responses
 */
export interface ChoiceResult<Choice extends string = string> {
  /** The likeliest of the choices. */
  choice: Choice
  /**
   * The probability of each choice. The probabilities sum to 1, even if the model would rather have
   * said something else.
   */
  probabilities: Record<Choice, number>
  /** What the model thought before it chose, if the call gave it a budget. */
  reasoning: string
  /** The time and the tokens that the call took. */
  stats: Stats
  /** A message for each option that has no effect. The logger gets these messages too. */
  warnings: string[]
}

export async function choiceOf(response: Response, choices: string[]): Promise<ChoiceResult> {
  const { reasoning, stats, warnings } = await response.result()
  const { shares } = response
  if (shares === undefined) {
    if (stats.stopReason === 'cancelled') throw cancelledError('call')
    const message =
      'The context has no room for the choices. Shorten the prompt, or raise ctx_size.'
    throw new LlmError('CONTEXT_OVERFLOW', message)
  }
  return {
    choice: choices[shares.indexOf(Math.max(...shares))] as string,
    probabilities: Object.fromEntries(choices.map((choice, index) => [choice, shares[index] ?? 0])),
    reasoning,
    stats,
    warnings
  }
}
