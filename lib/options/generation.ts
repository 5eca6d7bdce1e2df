import { LlmError } from '../core/errors'
import { budget, effort } from './budget'
import * as special from './generation-kinds'
import { boolean, integer, number } from './kinds'
import type { InputOf, Table, ValuesOf } from './table'
import { templateArguments } from './template'
import { timeLimit } from './time-limit'

export const GENERATION = {
  /**
   * The most tokens that the model may think before it answers. `'auto'` lets the model think only
   * when the request needs it. `{ seconds }` ends the thought in time for the answer to begin by
   * then. Without a budget, the model thinks as long as it likes, and then answers. See [reasoning
   * budgets](docs/reasoning.md).
   */
  reasoning_budget: { kind: budget },
  /**
   * How readily and how long the model thinks under `'auto'`. Setting an
   * [effort](docs/reasoning.md#effort) also selects `'auto'`, and passes the effort to a chat
   * template that takes one. `'none'` means a budget of 0.
   */
  reasoning_effort: { kind: effort },
  /**
   * The text that is written at the end of a thought that is cut short. `true` uses [the built-in
   * message](docs/reasoning.md#the-closing-message). `false` or `''` writes no message.
   */
  reasoning_budget_message: { kind: special.closingMessage, default: true },
  /**
   * Whether thinkcap writes the thought's start tag for a model that might leave it out. By default
   * the tag is written only [where the model could otherwise think outside its
   * budget](docs/reasoning.md#opening-the-block).
   */
  force_reasoning: { kind: boolean },
  /**
   * [Variables](docs/templates.md#variables) for the chat template. A run's variables are merged
   * with those in `config`. `enable_thinking: false` means a budget of 0.
   */
  chat_template_kwargs: { kind: templateArguments },
  /**
   * The most tokens to generate, including the thought. With a negative number, only the context
   * limits the reply.
   */
  predict: { kind: integer(-2), default: -1 },
  /**
   * The whole reply ends within this many seconds of the call. The time is [shared between the
   * thought and the answer](docs/reasoning.md#a-time-limit-for-the-whole-reply). -1 means no limit.
   */
  max_seconds: { kind: timeLimit },
  /**
   * The temperature. A higher value makes the text more random, and 0 always takes the likeliest
   * token.
   */
  temp: { kind: number(0, 100), default: 0.8 },
  /** Each token is drawn from this many of the likeliest tokens. 0 or -1 means all tokens. */
  top_k: { kind: integer(-1), default: 40 },
  /** Each token is drawn from the likeliest tokens that together have this probability. */
  top_p: { kind: number(0, 1), default: 0.95 },
  /** A token is left out if its probability is below this share of the likeliest token's. */
  min_p: { kind: number(0, 1), default: 0.05 },
  /**
   * The seed for drawing tokens, which makes a reply [repeatable](docs/api.md#run). -1 picks a new
   * random seed for each run.
   */
  seed: { kind: integer(-1, 2 ** 32 - 1), default: -1 },
  /**
   * Discourages repetition by dividing the logits of the reply's recent tokens by this number. 1
   * turns the penalty off.
   */
  repeat_penalty: { kind: number(0.01, 100), default: 1 },
  /** This number is subtracted once from the logit of each recent token. */
  presence_penalty: { kind: number(-100, 100), default: 0 },
  /** This number is subtracted from a token's logit for each recent use of the token. */
  frequency_penalty: { kind: number(-100, 100), default: 0 },
  /** How many tokens count as recent for the three penalties. -1 means the whole reply. */
  repeat_last_n: { kind: integer(-1), default: 64 },
  /**
   * Makes tokens more or less likely. A bias is added to the logit of its token, or of each token
   * of its text. A bias of `false` bans the token.
   */
  logit_bias: { kind: special.logitBias, default: [] },
  /**
   * The answer ends just before the first of these strings. Stop strings do not apply to the
   * thought or to tool calls.
   */
  stop: { kind: special.stopStrings, default: [] },
  /**
   * Reports the [log probability](docs/api.md#log-probabilities) of each token of the answer, with
   * this many alternatives.
   */
  logprobs: { kind: integer(0, 20) },
  /** More stop strings, which are added to `stop`. */
  reverse_prompt: { kind: special.commaSeparatedStops },
  /**
   * A grammar in llama.cpp's GBNF format that the answer must follow. Pass `''` to turn off a
   * grammar that is set in `config`.
   */
  grammar: { kind: special.source },
  /**
   * Makes the answer JSON that fits this schema, and `result().object` has the parsed value. A
   * schema of zod, ArkType or Valibot works too. Pass `''` to turn off a schema that is set in
   * `config`. See [structured answers](docs/tools.md#structured-answers).
   */
  json_schema: { kind: special.jsonSchema },
  /**
   * Whether the model is shown `json_schema`, with its descriptions, after the last user message.
   * By default the schema is shown, unless it has more characters than the context has tokens.
   */
  show_schema: { kind: boolean },
  /**
   * Whether the model calls a tool. `'auto'` lets the model decide, `'none'` allows no call,
   * `'required'` demands a call, and a tool's name demands a call of that tool.
   */
  tool_choice: { kind: special.toolChoice, default: 'auto' },
  /** Allows several tool calls in one reply. */
  parallel_tool_calls: { kind: boolean, default: false },
  /** Keeps this reply's thought out of its [conversation](docs/conversations.md). */
  remove_thinking_from_context: { kind: boolean, default: false }
} satisfies Table

/**
 * The settings of one run, such as `reasoning_budget`, `temp` and `json_schema`. The page of
 * options lists [every key](docs/options.md#generationparams) with its values and its default.
 *
 * @category Prompts and runs
 */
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
