// `max_seconds`, and how its time is shared between a thought and its answer.
import { type Kind, number, numberOf, wordOf } from './kinds'

export const SECONDS = number(0, 1_000_000)

/** The number in a time such as '5s'. */
export const secondsIn = (value: unknown): string | undefined =>
  /^([\d.]+) ?(?:s|secs?|seconds?)$/.exec(wordOf(value) ?? '')?.[1]

export const timeLimit: Kind<number | string, number> = {
  expects: "a number of seconds, a time such as '5s', or -1 for no limit",
  parse: (value, name) =>
    numberOf(value) === -1 ? -1 : SECONDS.parse(secondsIn(value) ?? value, name)
}

// Measure a change of any of these with `npm run bench:limits`, on both models.

/** Of the time, for an answer that follows a thought. */
const ANSWER_SHARE = 0.4
/** No more time is kept from a thought than this many tokens take. */
const MOST_RESERVED_TOKENS = 1024
/** A token is about 0.75 words, and a model often writes over twice as much as it is asked for. */
const WORDS_PER_TOKEN = 0.3
/**
 * The lengths that the model is asked for. They are far apart, so that a small change of speed seldom
 * changes the prompt. With time for the last, the model is asked for nothing.
 */
const LENGTHS = [10, 20, 30, 50, 80, 120, 200, 300, 500, 800]

export interface TimeShares {
  /** Until the thought must be over. */
  secondsToAnswer: number
  secondsToEnd: number
  /** How long an answer to ask for. Undefined if any usual answer fits. */
  words: number | undefined
}

/** `spent` is what the earlier steps of a tool loop have taken of the limit. */
export function shareTime(
  limit: number,
  spent: number,
  tokensPerSecond: number,
  mayThink: boolean
): TimeShares {
  const answerTime = (seconds: number): number => (mayThink ? ANSWER_SHARE : 1) * seconds
  const fitting = WORDS_PER_TOKEN * tokensPerSecond * answerTime(limit)
  const words = LENGTHS.findLast((length) => length <= fitting) ?? LENGTHS[0]
  const left = Math.max(0, limit - spent)
  return {
    secondsToAnswer: left - Math.min(answerTime(left), MOST_RESERVED_TOKENS / tokensPerSecond),
    secondsToEnd: left,
    words: words === LENGTHS.at(-1) ? undefined : words
  }
}
