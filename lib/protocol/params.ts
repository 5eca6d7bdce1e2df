// A run's parameters, which lib/options/generation.ts makes from what users write. The defaults
// here are for native tests and tools: greedy, unlimited and unconstrained.
import type { Count, Float, Int, Uint } from './values'

export interface TokenBias {
  token: Int
  /** Null bans the token. */
  bias: Float | null
}

/** Applies to each token of the text. */
export interface TextBias {
  text: string
  bias: Float | null
}

export interface SamplingParams {
  temperature: Float
  top_k: Int
  /** @default 1 */
  top_p: Float
  min_p: Float
  seed: Uint | undefined
  /** @default 1 */
  repeat_penalty: Float
  presence_penalty: Float
  frequency_penalty: Float
  /** -1 is the whole reply. */
  repeat_last_n: Int
  logit_bias: TokenBias[]
}

/** In place of an answer, the model is asked which of the choices would follow `text`. */
export interface ChoiceQuestion {
  text: string
  choices: string[]
}

export type ToolChoice = 'auto' | 'none' | 'required'

export interface GenerationParams {
  sampling: SamplingParams
  text_bias: TextBias[]
  /** @default -1 */
  predict: Int
  stop: string[]
  /** @default -1 */
  reasoning_budget: Int
  /** No budget was given, so the template's thinking switch keeps its default. */
  is_default_budget: boolean
  /** In the thought. An answer's loop ends at every budget but -1. */
  ends_loops: boolean
  /** See NeedRule. At 0, the model is not asked whether it needs to think. */
  need_threshold: Float
  seconds_to_answer: number | undefined
  /** Until the whole reply must be over. */
  seconds_to_end: number | undefined
  /** The first that fits the budget is used. */
  closing_messages: string[]
  /** If unset, the block is opened under a cap, where the model expects one. */
  force_reasoning: boolean | undefined
  template_effort: string
  /** Each value is JSON. */
  template_variables: Record<string, string>
  /** The model reads it after the last user message. It enters no history. */
  instruction: string
  grammar: string
  json_schema: string
  question: ChoiceQuestion | undefined
  tool_choice: ToolChoice
  /** With 'required': the only tool that may be called. */
  tool_name: string
  parallel_tool_calls: boolean
  /** With 'none': the model may not even write a call as its answer. */
  forbids_calls: boolean
  remove_thinking_from_context: boolean
  /** How many alternatives to report for each token. If unset, nothing is reported. */
  logprobs: Count | undefined
}
