import { LlmError } from '../core/errors'
import { cancelledError } from '../core/trigger'
import type { Stats } from '../core/types'
import type { Response } from './response'

/** What `choose` gives. */
export interface ChoiceResult<Choice extends string = string> {
  /** The likeliest of the choices. */
  choice: Choice
  /** Each choice's share. They sum to 1, even if the model would rather have said something else. */
  probabilities: Record<Choice, number>
  /** What the model thought first, if it was given a budget. */
  reasoning: string
  stats: Stats
  /** One for each option that has no effect. The logger gets them too. */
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
