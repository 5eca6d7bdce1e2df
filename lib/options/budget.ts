// `reasoning_budget` and `reasoning_effort`, and the limits that the two set together.
import { isObject } from '../core/json'
import type { GenerationParams } from '../protocol/params'
import { INT_MAX, integer, type Kind, oneOf, wordOf } from './kinds'
import { readOptions } from './table'
import type { TemplateArguments } from './template'
import { SECONDS, secondsIn } from './time-limit'

/** `'auto'`, under these limits. */
export interface Auto {
  max?: number | undefined
  seconds?: number | undefined
}

const LIMITS = { max: { kind: integer(-1) }, seconds: { kind: SECONDS } }

/** @inline */
type Amount = number | string

/**
 * How long the model may think before it answers. This is the type of `reasoning_budget`, which
 * [reasoning budgets](docs/reasoning.md) explains in full.
 *
 * - A positive number is the most tokens that the thought may take.
 * - `0` turns reasoning off.
 * - `'auto'` lets the model think only when the request needs it.
 * - `{ max }` is `'auto'` with at most `max` tokens of thought.
 * - `{ seconds }`, or a time such as `'5s'`, is `'auto'` with a time by which the answer begins.
 * - `-1` leaves the model's output untouched, so the reply may have no answer.
 *
 * @category Prompts and runs
 */
export type ReasoningBudget =
  | number
  | 'auto'
  | (string & {})
  | { max: Amount; seconds?: Amount | undefined }
  | { max?: Amount | undefined; seconds: Amount }

export const budget: Kind<ReasoningBudget, number | Auto> = {
  expects:
    "-1 (the output untouched), 0 (no reasoning), a whole number of tokens, 'auto', a time such as '5s', or { max, seconds }",
  parse(value, name) {
    if (wordOf(value) === 'auto') return {}
    const time = secondsIn(value)
    const limits = time === undefined ? value : { seconds: time }
    if (!isObject(limits)) return integer(-1).parse(value, name)
    const { max, seconds } = readOptions(LIMITS, limits, name)
    if (max === undefined && seconds === undefined) return undefined
    return { max: max === -1 ? INT_MAX : max, seconds }
  }
}

export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const

export const effort = oneOf(...EFFORTS)

type Effort = NonNullable<ReturnType<typeof effort.parse>>

type Level = Exclude<Effort, 'none'>

/**
 * `'auto'` thinks if the model puts the chance that the request needs it at `threshold` or more, and
 * then for at most `tokens`. Every interface takes its levels from this table.
 */
const LEVELS: Record<Level, { threshold: number; tokens: number }> = {
  minimal: { threshold: 0.8, tokens: 64 },
  low: { threshold: 0.5, tokens: 128 },
  medium: { threshold: 0.2, tokens: 256 },
  high: { threshold: 0.05, tokens: 2048 },
  xhigh: { threshold: 0.01, tokens: 8192 },
  max: { threshold: 0, tokens: INT_MAX }
}

/** The default effort bounds only a thought that has no limit of its own. */
function boundOf({ max, seconds }: Auto, level: Level | undefined): number {
  if (level) return Math.min(LEVELS[level].tokens, max ?? INT_MAX)
  return max ?? (seconds === undefined ? LEVELS.medium.tokens : INT_MAX)
}

interface Layer {
  reasoning_budget?: number | Auto
  reasoning_effort?: Effort
  chat_template_kwargs?: TemplateArguments
}

/** Undefined where no budget is given. */
type Chosen = number | Auto | undefined

/** An effort replaces the budget of an earlier layer, though `max` and `seconds` stay. */
function budgetAfter(earlier: Chosen, layer: Layer): Chosen {
  const thinks = layer.chat_template_kwargs?.thinks
  if (thinks === false) return 0
  if (layer.reasoning_budget !== undefined) return layer.reasoning_budget
  if (layer.reasoning_effort === undefined) return thinks && earlier === 0 ? undefined : earlier
  if (layer.reasoning_effort === 'none') return 0
  return typeof earlier === 'object' ? earlier : {}
}

/** A typical phone's speed, to estimate a time limit in tokens. */
const TOKENS_PER_SECOND = 20

/** What to tell a template that takes an effort, so that the model plans for the room it has. */
function effortFitting(max: number, seconds = INT_MAX): string {
  const tokens = Math.min(max < 0 ? INT_MAX : max, seconds * TOKENS_PER_SECOND)
  if (tokens === 0) return 'minimal'
  return tokens <= 1024 ? 'low' : tokens <= 4096 ? 'medium' : ''
}

/** A run's limits, as native code takes them. */
type ReasoningLimits = Pick<
  GenerationParams,
  | 'reasoning_budget'
  | 'is_default_budget'
  | 'seconds_to_answer'
  | 'ends_loops'
  | 'need_threshold'
  | 'template_effort'
>

/** Later layers override earlier ones. */
export function limitsOf(layers: Layer[], isTimed = true): ReasoningLimits {
  const chosen = layers.reduce(budgetAfter, undefined)
  const level = layers.findLast((layer) => layer.reasoning_effort)?.reasoning_effort
  const given = level === 'none' || chosen === 0 ? undefined : level
  const isAuto = typeof chosen === 'object'
  const seconds = isAuto && isTimed ? chosen.seconds : undefined
  const max = isAuto ? boundOf({ max: chosen.max, seconds }, given) : (chosen ?? INT_MAX)
  return {
    reasoning_budget: max,
    is_default_budget: chosen === undefined,
    seconds_to_answer: seconds,
    ends_loops: typeof chosen !== 'number',
    need_threshold: isAuto ? LEVELS[given ?? 'medium'].threshold : 0,
    template_effort: given ?? effortFitting(max, seconds)
  }
}
