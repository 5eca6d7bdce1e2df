// What a run reports.
import type { Count, Int } from './values'

/** @inline */
export type ErrorCode =
  | 'INVALID_ARGUMENT'
  | 'NOT_LOADED'
  | 'MODEL_LOAD_FAILED'
  | 'BACKEND_UNAVAILABLE'
  | 'UNSUPPORTED_KV_CACHE_TYPE'
  | 'UNSUPPORTED'
  | 'INVALID_GRAMMAR'
  | 'CONTEXT_OVERFLOW'
  | 'LIMIT_EXCEEDED'
  | 'RUN_BUSY'
  | 'CANCELLED'
  | 'CACHE_FAILED'
  | 'BACKEND_FAILED'

/** @inline */
export type LoadFailure = 'out-of-memory' | 'not-found' | 'damaged' | 'unsupported'

export interface Failure {
  type: 'error'
  code: ErrorCode
  message: string
  reason?: LoadFailure
}

export type LogLevel = 'error' | 'warn' | 'info' | 'debug'

export interface LogLine {
  type: 'log'
  level: LogLevel
  message: string
}

/**
 * Why a run ended.
 *
 * - `'eos'`: the model ended its reply.
 * - `'antiprompt'`: the answer reached a stop string.
 * - `'predictionLimit'`: the reply reached `predict` tokens.
 * - `'contextOverflow'`: the reply filled the context.
 * - `'timeLimit'`: the reply reached
 *   [`max_seconds`](docs/reasoning.md#a-time-limit-for-the-whole-reply).
 * - `'loop'`: thinkcap [ended an answer or a list of tool
 *   calls](docs/what-is-added.md#ruled-out-or-ended) that was not coming to an end.
 * - `'cancelled'`: the run was cancelled after it had started.
 *
 * @category Responses
 */
export type StopReason =
  'eos' | 'antiprompt' | 'predictionLimit' | 'contextOverflow' | 'timeLimit' | 'loop' | 'cancelled'

/** @inline */
export type ReasoningEnd =
  null | 'natural' | 'budget' | 'reserve' | 'caller' | 'loop' | 'time' | 'skipped'

export interface Stats {
  /** The milliseconds from the call to the first token, including any wait in the queue. */
  TTFT: number
  /** The tokens generated per second. */
  TPS: number
  /** The prompt tokens evaluated per second. */
  ppTPS: number
  /** The milliseconds spent decoding and encoding images and sounds. Cached ones take no time. */
  visionEncodeMs: number
  /** The prompt tokens that this run evaluated. */
  promptTokens: Count
  /** The prompt tokens that were reused from the KV cache or from the conversation's file. */
  cachedPromptTokens: Count
  /** All tokens that were generated: the thought, the answer and the tags. */
  generatedTokens: Count
  /** The part of `generatedTokens` that counts towards the reasoning budget. */
  reasoningTokens: Count
  /**
   * The tokens that were evaluated to [ask the model a
   * question](docs/what-is-added.md#questions-to-the-model), and then discarded. They are not part
   * of `generatedTokens`.
   */
  trialTokens: Count
  /** The tokens that [speculation](docs/speculation.md) guessed ahead. */
  draftTokens: Count
  /** The part of `draftTokens` that was guessed right. */
  acceptedDraftTokens: Count
  /** The tokens in the run's KV cache when the run ended. */
  CacheTokens: Count
  /** How often the run dropped old tokens to make room in the context. */
  contextSlides: Count
  /**
   * The number of tool results that the model [saw only in
   * part](docs/conversations.md#a-full-context), because the context had no room for them.
   */
  shortenedResults: Count
  /** Why the run ended. {@link StopReason} explains each value. */
  stopReason: StopReason
  /** The stop string that ended the run, if one did. */
  stopString?: string
  /**
   * Why the last thought ended. {@link thinkcap!ReasoningEnd | ReasoningEnd} explains each value. It is null if
   * the reply had no reasoning block, or if the run ended inside the block.
   */
  reasoningEnd: ReasoningEnd
}

export interface PrefillProgress {
  type: 'prefill'
  done: Count
  total: Count
}

/**
 * The raw output is the chunks of the first three kinds, in order. 'raw' is tags, markup and tool
 * calls. 'late-answer' went out as 'raw', and turned out to be part of the answer. So did 'cut-call',
 * a call that the reply's end broke off. 'block-break' separates two blocks in the reasoning.
 */
export type ChunkKind = 'reasoning' | 'answer' | 'raw' | 'late-answer' | 'cut-call' | 'block-break'

export interface TextChunk {
  type: 'chunk'
  kind: ChunkKind
  /** Valid UTF-8. */
  text: string
}

export interface ReasoningEnded {
  type: 'reasoning-end'
  reason: ReasoningEnd
}

export interface ToolCall {
  type: 'tool-call'
  id: string
  name: string
  /** A JSON object. */
  arguments: string
}

/** @inline */
export interface ToolCallDelta {
  type: 'tool-call-delta'
  id: string
  name: string
  /** The next piece of the arguments' JSON. */
  text: string
}

/**
 * A token and its log probability, in a `logprob` or `prompt-token` event.
 *
 * @category Responses
 */
export interface TokenChance {
  /** The token's text. A token that is only part of a character shows as U+FFFD. */
  token: string
  /**
   * The natural logarithm of the token's probability, before biases, penalties, temperature and
   * grammar are applied.
   */
  logprob: number
  /** The token's bytes, in UTF-8. */
  bytes: Int[]
}

/** @inline */
export interface TokenLogprobs {
  type: 'logprob'
  chosen: TokenChance
  /** The likeliest tokens in its place, best first. */
  top: TokenChance[]
}

/**
 * One token of a text that `complete` was asked to score.
 *
 * @inline
 */
export interface PromptToken {
  type: 'prompt-token'
  token: string
  /** Null for the first, unless the model puts a token of its own before a text. */
  logprob: number | null
  top: TokenChance[]
}

/** The answer to a `ChoiceQuestion`: each choice's share of the probability that they all have. */
export interface ChoiceShares {
  type: 'shares'
  shares: number[]
}
