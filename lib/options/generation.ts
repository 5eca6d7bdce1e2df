import { LlmError } from '../core/errors'
import { budget, effort } from './budget'
import * as special from './generation-kinds'
import { boolean, integer, number } from './kinds'
import type { InputOf, Table, ValuesOf } from './table'
import { templateArguments } from './template'
import { timeLimit } from './time-limit'

export const GENERATION = {
  /**
   * The most tokens of reasoning in the response. `'auto'` thinks only where that is needed, and
   * `{ seconds }` ends a thought in time for the answer. Without one, the model thinks as long as
   * it likes, and then answers. See [reasoning budgets](reasoning.md).
   */
  reasoning_budget: { kind: budget },
  /**
   * How readily and how long `'auto'` thinks. Setting it also selects `'auto'`, and passes the effort to a template
   * that takes one. `'none'` means a budget of 0. See [effort](reasoning.md#effort).
   */
  reasoning_effort: { kind: effort },
  /**
   * Written at the end of a thought that is cut. `true` uses [the built-in
   * message](reasoning.md#the-closing-message); `false` or `''` writes none.
   */
  reasoning_budget_message: { kind: special.closingMessage, default: true },
  /**
   * Open the reasoning block for a model that would skip it. By default, only [where the model
   * would otherwise escape a cap](reasoning.md#opening-the-block).
   */
  force_reasoning: { kind: boolean },
  /**
   * [Variables](templates.md#variables) for the chat template. A run's variables are merged with
   * those in `config`. `enable_thinking: false` means a budget of 0.
   */
  chat_template_kwargs: { kind: templateArguments },
  /** The most tokens to generate, reasoning included. Negative: no limit but the context. */
  predict: { kind: integer(-2), default: -1 },
  /**
   * The whole reply ends within this many seconds of the call. The time is [shared between thought
   * and answer](reasoning.md#a-time-limit-for-the-whole-reply). -1: no limit.
   */
  max_seconds: { kind: timeLimit },
  /** Temperature. 0 always takes the best token. */
  temp: { kind: number(0, 100), default: 0.8 },
  /** Draw from this many best tokens. 0 or -1: all. */
  top_k: { kind: integer(-1), default: 40 },
  /** Draw from the best tokens that hold this much probability. */
  top_p: { kind: number(0, 1), default: 0.95 },
  /** Leave out tokens below this share of the best one's probability. */
  min_p: { kind: number(0, 1), default: 0.05 },
  /** -1 is a new random seed each run. */
  seed: { kind: integer(-1, 2 ** 32 - 1), default: -1 },
  /** Divides the logits of the response's recent tokens. 1 is off. */
  repeat_penalty: { kind: number(0.01, 100), default: 1 },
  /** Subtracted once from the logit of each recent token. */
  presence_penalty: { kind: number(-100, 100), default: 0 },
  /** Subtracted from the logit for each recent use of a token. */
  frequency_penalty: { kind: number(-100, 100), default: 0 },
  /** How many tokens count as recent. -1: the whole response. */
  repeat_last_n: { kind: integer(-1), default: 64 },
  /** Added to a token's logit, or to those of each token of a text. `false` bans it. */
  logit_bias: { kind: special.logitBias, default: [] },
  /** Ends the answer before any of these. They do not apply to reasoning or tool calls. */
  stop: { kind: special.stopStrings, default: [] },
  /**
   * Report the [log probability](api.md#log-probabilities) of each token of the answer, with this
   * many alternatives.
   */
  logprobs: { kind: integer(0, 20) },
  /** More strings for `stop`. */
  reverse_prompt: { kind: special.commaSeparatedStops },
  /** GBNF for the answer. Pass `''` to turn off one that is set in `config`. */
  grammar: { kind: special.source },
  /**
   * The answer is JSON of this shape, and `result().object` has it parsed. A schema of zod, ArkType
   * or Valibot works too. Pass `''` to turn off one that is set in `config`. See [tools and
   * schemas](tools.md).
   */
  json_schema: { kind: special.jsonSchema },
  /**
   * Show the model `json_schema`, with its descriptions, after the last user message. By default it is
   * shown, unless it has more characters than the context has tokens.
   */
  show_schema: { kind: boolean },
  /** Whether a tool must be called. */
  tool_choice: { kind: special.toolChoice, default: 'auto' },
  /** Allow several calls in one response. */
  parallel_tool_calls: { kind: boolean, default: false },
  /** Keep this response's reasoning out of its [conversation](conversations.md). */
  remove_thinking_from_context: { kind: boolean, default: false }
} satisfies Table

/** Settings for one run. docs/options.md describes each. */
export type GenerationParams = InputOf<typeof GENERATION>
export type GenerationValues = ValuesOf<typeof GENERATION>

/** Joins keys that are one setting, so that a run's value replaces the model's whole. */
export function settle(values: GenerationValues): GenerationValues {
  const { reverse_prompt: more, ...settled } = values
  if (more) settled.stop = [...(settled.stop ?? []), ...more]
  if (settled.grammar && settled.json_schema) {
    throw new LlmError('INVALID_ARGUMENT', 'Expected grammar or json_schema but received both.')
  }
  if (settled.grammar) settled.json_schema = false
  if (settled.json_schema) settled.grammar = ''
  return settled
}
