import type * as events from '../protocol/events'
import type * as loading from '../protocol/loading'
import type { LlmError } from './errors'

export type { Backend, Device } from '../protocol/loading'

/** The keys of `generationParams` that shape the draw of a token. */
export interface Sampling {
  readonly temp: number
  readonly top_k: number
  readonly top_p: number
  readonly min_p: number
  readonly repeat_penalty: number
  readonly repeat_last_n: number
  readonly presence_penalty: number
  readonly frequency_penalty: number
}

/** What was resolved at load. */
export interface ModelInfo extends loading.WeightsInfo, loading.ModelInfo {
  /** The defaults in force: those of `config`, else those of the model's file, else ours. */
  sampling: Sampling
}

/** What was resolved when an `Embedder` was loaded. */
export interface EmbedderInfo extends loading.WeightsInfo, loading.EmbedderInfo {}

/** Why a reasoning block ended. docs/api.md explains each. */
export type ReasoningEnd = NonNullable<events.ReasoningEnd>

/** What a run took, and how it ended. */
export interface Stats extends events.Stats {
  /** Where the model ran. */
  backendDevice: 'cpu' | 'gpu'
}

/** A call that the model wants the app to make. */
export interface ToolCall {
  /** Pass it back as the `tool_call_id` of the result. */
  id: string
  name: string
  /** Unless there is an `error`, they fit the tool's schema, and have been through its transforms. */
  arguments: Record<string, unknown>
  /** Their JSON, as the model wrote it. In `arguments`, an integer too large for a number is a BigInt. */
  argumentsText: string
  /** A `SCHEMA_MISMATCH`. Give the model its message as the result, instead of making the call. */
  error?: LlmError
}

/** A value that is still being written. Any property may be missing, and any string unfinished. */
export type DeepPartial<Value> = Value extends string
  ? string
  : Value extends readonly (infer Item)[]
    ? DeepPartial<Item>[]
    : Value extends object
      ? { [Key in keyof Value]?: DeepPartial<Value[Key]> }
      : Value

/** One piece of a run's output. `Written` is the type of its JSON, before a schema's transforms. */
export type RunEvent<Written = unknown> =
  | { type: 'prefill'; done: number; total: number }
  | { type: 'reasoning'; text: string }
  | { type: 'reasoning-end'; reason: ReasoningEnd }
  /** `isCutCall`: the text is the markup of a call that the reply's end broke off. */
  | { type: 'text'; text: string; isCutCall?: true }
  /** Under `json_schema`: the answer so far. It is neither checked nor transformed. */
  | { type: 'object'; value: DeepPartial<Written> }
  | events.ToolCallDelta
  | ({ type: 'tool-call' } & ToolCall)
  | events.TokenLogprobs
  | events.PromptToken

/** One token of the answer. */
export interface Logprob {
  token: string
  /** The natural logarithm of its probability, before penalties, temperature and grammar. */
  logprob: number
  /** The likeliest tokens in its place, best first. */
  top: { token: string; logprob: number }[]
}

export interface AssistantMessage {
  role: 'assistant'
  content: string
  reasoning_content?: string
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[]
}

export interface Result<Output = unknown> {
  /** The answer, without reasoning, tags or tool calls. */
  text: string
  /** What the model thought before it answered. */
  reasoning: string
  /** Under `json_schema`, the parsed answer. Missing if the reply is calls, or was cut off. */
  object?: Output
  toolCalls: ToolCall[]
  /** Ready to go back into a history. */
  message: AssistantMessage
  stats: Stats
  /** Only if `generationParams.logprobs` is set. */
  logprobs?: Logprob[]
  /**
   * One for each schema keyword that does not steer the model, and each reasoning option that has
   * no effect. The logger gets them too.
   */
  warnings: string[]
}

/** The part of `AbortSignal` that we use. Bare has none built in. */
export interface Signal {
  readonly aborted: boolean
  addEventListener(type: 'abort', listener: () => void): void
  removeEventListener(type: 'abort', listener: () => void): void
}
