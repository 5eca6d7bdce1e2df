export type Backend = 'cpu' | 'vulkan' | 'metal' | 'opencl'

export interface Device {
  backend: Backend
  name: string
  kind: 'cpu' | 'integrated' | 'dedicated'
  /** In bytes; 0 if the driver does not say. */
  memory: number
  freeMemory: number
}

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
export interface ModelInfo {
  backend: Backend
  /** The name of the main device. */
  device: string
  /** The names of all the GPUs in use. */
  gpus: string[]
  gpuLayers: number
  threads: number
  flashAttention: boolean
  cacheTypeK: string
  cacheTypeV: string
  /** In tokens, for all parallel runs together. */
  contextSize: number
  contextPerRun: number
  parallel: number
  speculative: 'off' | 'ngram' | 'draft'
  /** Whether it has a projector, and so takes images. */
  vision: boolean
  architecture: string
  /** As the model's file gives it. Empty if it gives none. */
  name: string
  parameters: number
  /** The size of the weights. */
  bytes: number
  /** Such as `Q4_K_M`. */
  quantization: string
  /** In tokens. */
  trainedContext: number
  /** Whether it can call tools: a sample call has passed its grammar and its parser. */
  tools: boolean
  /** Null if the chat template does not show that the model reasons. */
  reasoning: { startTag: string; endTag: string; forcedOpen: boolean } | null
  /** The defaults in force: those of `config`, else those of the model's file, else ours. */
  sampling: Sampling
}

export type ReasoningEnd = 'natural' | 'budget' | 'reserve' | 'loop' | 'caller' | 'settled' | 'time'

export interface Stats {
  /** Milliseconds from the call to the first token, any wait in the queue included. */
  TTFT: number
  /** Tokens generated per second. */
  TPS: number
  /** Prompt tokens evaluated per second. */
  ppTPS: number
  /** Milliseconds spent decoding and encoding images. Those in memory take none. */
  visionEncodeMs: number
  /** Evaluated by this run. */
  promptTokens: number
  /** Found in memory, or in the conversation's file. */
  cachedPromptTokens: number
  /** Reasoning, answer and tags. */
  generatedTokens: number
  reasoningTokens: number
  /** Evaluated by `'auto'` to try an answer, and taken back. Not in `generatedTokens`. */
  trialTokens: number
  /** Guessed ahead by speculation, and of those, right. */
  draftTokens: number
  acceptedDraftTokens: number
  /** In the run's memory when it ended. */
  CacheTokens: number
  contextSlides: number
  backendDevice: 'cpu' | 'gpu'
  stopReason: 'eos' | 'antiprompt' | 'predictionLimit' | 'contextOverflow' | 'cancelled'
  /** How the last block ended. Null if there was none, or the run ended inside it. */
  reasoningEnd: ReasoningEnd | null
}

export interface ToolCall {
  id: string
  name: string
  arguments: Record<string, unknown>
}

export type RunEvent =
  | { type: 'prefill'; done: number; total: number }
  | { type: 'reasoning'; text: string }
  | { type: 'reasoning-end'; reason: ReasoningEnd }
  | { type: 'text'; text: string }
  | ({ type: 'tool-call' } & ToolCall)

export interface AssistantMessage {
  role: 'assistant'
  content: string
  reasoning_content?: string
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[]
}

export interface Result {
  /** The answer, without reasoning, tags or tool calls. */
  text: string
  reasoning: string
  toolCalls: ToolCall[]
  /** Ready to go back into a history. */
  message: AssistantMessage
  stats: Stats
  /** One for each schema keyword or reasoning option that has no effect. The logger gets them too. */
  warnings: string[]
}

/** The part of `AbortSignal` that we use. Bare has none built in. */
export interface Signal {
  readonly aborted: boolean
  addEventListener(type: 'abort', listener: () => void): void
  removeEventListener(type: 'abort', listener: () => void): void
}
