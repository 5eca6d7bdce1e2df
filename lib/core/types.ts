import type * as events from '../protocol/events'
import type * as loading from '../protocol/loading'
import type { LlmError } from './errors'

export type { Backend, Device } from '../protocol/loading'

/**
 * The keys of [`generationParams`](docs/options.md#generationparams) that decide how each token is
 * drawn, with the values in force.
 *
 * @category Models
 */
export interface Sampling {
  /** The temperature. At 0, the likeliest token is always taken. */
  readonly temp: number
  /** A token is drawn from this many of the likeliest tokens. */
  readonly top_k: number
  /** A token is drawn from the likeliest tokens that together have this probability. */
  readonly top_p: number
  /** A token is left out if its probability is below this share of the likeliest token's. */
  readonly min_p: number
  /** The logit of each recent token is divided by this number. */
  readonly repeat_penalty: number
  /** How many tokens count as recent for the penalties. */
  readonly repeat_last_n: number
  /** This number is subtracted once from the logit of each recent token. */
  readonly presence_penalty: number
  /** This number is subtracted from a token's logit for each recent use of the token. */
  readonly frequency_penalty: number
}

/**
 * Describes a loaded {@link Llm}: its file, its device, and the settings that it runs with.
 *
 * @category Models
 */
export interface ModelInfo extends loading.WeightsInfo, loading.ModelInfo {
  /**
   * The sampling settings that runs use by default. Each comes from `config` if it is set there,
   * else from the model's file, else from thinkcap's defaults.
   */
  sampling: Sampling
}

/**
 * Describes a loaded {@link Embedder}: its file, its device, and the settings that it runs with.
 *
 * @category Embeddings
 */
export interface EmbedderInfo extends loading.WeightsInfo, loading.EmbedderInfo {}

/**
 * Why the model's thought ended.
 *
 * - `'natural'`: the model ended the thought itself.
 * - `'budget'`: the thought reached its budget of tokens.
 * - `'reserve'`: the thought was ended to leave room for the answer.
 * - `'time'`: the thought was ended to meet a [time limit](docs/reasoning.md#time-limits).
 * - `'loop'`: the thought was going round in a loop.
 * - `'caller'`: the app called `finishReasoning()`.
 * - `'skipped'`: there was no thought, because `'auto'` found that none was needed, or because the
 *   reply came [before or after a tool
 *   call](docs/tools.md#templates-that-only-describe-their-calls).
 *
 * @category Responses
 */
export type ReasoningEnd = NonNullable<events.ReasoningEnd>

/**
 * The time and the tokens that a run took, and how the run ended.
 *
 * @category Responses
 */
export interface Stats extends events.Stats {
  /** Where the model ran. */
  backendDevice: 'cpu' | 'gpu'
}

/**
 * A call of a tool that the model has asked for.
 *
 * @category Tools
 */
export interface ToolCall {
  /** Identifies the call. Pass it back as the `tool_call_id` of the message with the result. */
  id: string
  /** The name of the tool. */
  name: string
  /**
   * The parsed arguments. Unless the call has an `error`, they fit the tool's schema and have been
   * through its transforms. An integer that is too large for a number is a BigInt.
   */
  arguments: Record<string, unknown>
  /** The arguments as JSON, just as the model wrote them. */
  argumentsText: string
  /**
   * A `SCHEMA_MISMATCH`, if the arguments do not fit the schema. Do not make such a call. Give the
   * model the error's message as the result.
   */
  error?: LlmError
}

/**
 * A value that the model is still writing. Any property may be missing, and any string may be
 * unfinished.
 *
 * @category Responses
 */
export type DeepPartial<Value> = Value extends string
  ? string
  : Value extends readonly (infer Item)[]
    ? DeepPartial<Item>[]
    : Value extends object
      ? { [Key in keyof Value]?: DeepPartial<Value[Key]> }
      : Value

/**
 * One piece of a run's output, as `response.events()` gives it. Its `type` is one of these:
 *
 * - `'prefill'`: the model has evaluated `done` of the prompt's `total` tokens.
 * - `'reasoning'`: `text` is the next piece of the model's thought.
 * - `'reasoning-end'`: the thought has ended, and `reason` says why.
 * - `'text'`: `text` is the next piece of the answer. If `isCutCall` is set, the text is the markup
 *   of a tool call that the end of the reply broke off.
 * - `'object'`: under `json_schema`, `value` is [the answer so
 *   far](docs/tools.md#the-object-as-it-is-written), parsed. The value is neither checked nor
 *   transformed. `Written` is its type before the schema's transforms.
 * - `'tool-call-delta'`: `text` is the next piece of the JSON arguments of the call `id`, which
 *   calls the tool `name`. A call that is cut off has these events, but no `'tool-call'`.
 * - `'tool-call'`: the event is a whole {@link ToolCall}. These events come when the reply is
 *   complete.
 * - `'logprob'`: `chosen` is the token that was written, and `top` lists the likeliest tokens in
 *   its place. These events come only if `generationParams.logprobs` is set.
 * - `'prompt-token'`: under `scorePrompt`, the event has one `token` of the text that `complete`
 *   was given, its `logprob`, and the likeliest tokens in `top`. The first token's `logprob` is
 *   null, unless the model puts a token of its own before a text.
 *
 * @category Responses
 */
export type RunEvent<Written = unknown> =
  | { type: 'prefill'; done: number; total: number }
  | { type: 'reasoning'; text: string }
  | { type: 'reasoning-end'; reason: ReasoningEnd }
  | { type: 'text'; text: string; isCutCall?: true }
  | { type: 'object'; value: DeepPartial<Written> }
  | events.ToolCallDelta
  | ({ type: 'tool-call' } & ToolCall)
  | events.TokenLogprobs
  | events.PromptToken

/**
 * One token of the answer, with its [log probability](docs/api.md#log-probabilities).
 *
 * @category Responses
 */
export interface Logprob {
  /** The token's text. */
  token: string
  /**
   * The natural logarithm of the token's probability, before biases, penalties, temperature and
   * grammar are applied.
   */
  logprob: number
  /** The likeliest tokens in this token's place, best first. */
  top: { token: string; logprob: number }[]
}

/**
 * A reply of the model, as a message in OpenAI's format.
 *
 * @category Responses
 */
export interface AssistantMessage {
  /** Marks the message as the model's. */
  role: 'assistant'
  /** The answer. */
  content: string
  /** The model's thought, if it had one. */
  reasoning_content?: string
  /** The tool calls that the model made, if any. The `arguments` of each are JSON. */
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[]
}

/**
 * A finished run's output, with its parts told apart.
 *
 * @category Responses
 */
export interface Result<Output = unknown> {
  /** The answer, without the thought, tags or tool calls. */
  text: string
  /** What the model thought before it answered. */
  reasoning: string
  /**
   * The [parsed answer](docs/tools.md#structured-answers), under `json_schema`. It is missing if
   * the reply consists of tool calls, or was cut off.
   */
  object?: Output
  /** The tool calls that the model has asked for. */
  toolCalls: ToolCall[]
  /** The reply as a message, which can be appended to a history as it is. */
  message: AssistantMessage
  /** The time and the tokens that the run took, and how it ended. */
  stats: Stats
  /** Each token of the answer. The list is there only if `generationParams.logprobs` is set. */
  logprobs?: Logprob[]
  /**
   * A message for each option or schema keyword that does not steer the model, and for an empty
   * answer or a shortened tool result. The logger gets these messages too.
   */
  warnings: string[]
}

/**
 * The part of `AbortSignal` that thinkcap uses. Any `AbortSignal` fits this type. Bare has none
 * built in, so there you can pass your own object.
 *
 * @category Prompts and runs
 */
export interface Signal {
  /** Whether the signal has been aborted. */
  readonly aborted: boolean
  /** Adds a listener that is called when the signal is aborted. */
  addEventListener(type: 'abort', listener: () => void): void
  /** Removes a listener. */
  removeEventListener(type: 'abort', listener: () => void): void
}
