// What a run reports.
import type { Count, Int } from './values'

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

export type StopReason =
  'eos' | 'antiprompt' | 'predictionLimit' | 'contextOverflow' | 'timeLimit' | 'loop' | 'cancelled'

export type ReasoningEnd =
  null | 'natural' | 'budget' | 'reserve' | 'caller' | 'loop' | 'time' | 'skipped'

export interface Stats {
  /** Milliseconds from the call to the first token, any wait in the queue included. */
  TTFT: number
  /** Tokens generated per second. */
  TPS: number
  /** Prompt tokens evaluated per second. */
  ppTPS: number
  /** Milliseconds spent decoding and encoding images. Images that are cached take none. */
  visionEncodeMs: number
  /** Prompt tokens that this run evaluated. */
  promptTokens: Count
  /** Prompt tokens that were found in the KV cache, or in the conversation's file. */
  cachedPromptTokens: Count
  /** Reasoning, answer and tags together. */
  generatedTokens: Count
  /** The part of `generatedTokens` that is reasoning. */
  reasoningTokens: Count
  /** Evaluated to ask the model about the request, and taken back. Not in `generatedTokens`. */
  trialTokens: Count
  /** Tokens that speculation guessed ahead. */
  draftTokens: Count
  /** The guesses that were right. */
  acceptedDraftTokens: Count
  /** Tokens in the run's KV cache when it ended. */
  CacheTokens: Count
  /** How often old tokens were dropped to make room. */
  contextSlides: Count
  /** Tool results that the model saw only in part, as the context had no room for them. */
  shortenedResults: Count
  /** Why the run ended. `'antiprompt'` is a stop string, and `'loop'` an answer or a list of calls that we had to end. */
  stopReason: StopReason
  /** The stop string that ended it, if one did. */
  stopString?: string
  /** How the last reasoning block ended. Null if there was none, or the run ended inside it. */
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

export interface ToolCallDelta {
  type: 'tool-call-delta'
  id: string
  name: string
  /** The next piece of the arguments' JSON. */
  text: string
}

export interface TokenChance {
  /** The token's text. Part of a character shows as U+FFFD. */
  token: string
  /** The natural logarithm of its probability, before penalties, temperature and grammar. */
  logprob: number
  /** The token's bytes, as UTF-8. */
  bytes: Int[]
}

export interface TokenLogprobs {
  type: 'logprob'
  chosen: TokenChance
  /** The likeliest tokens in its place, best first. */
  top: TokenChance[]
}

/** One token of a text that `complete` was asked to score. */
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
