// What JavaScript asks of an engine. Each command ends with one result or one error.
import type { NativeChat } from './chat'
import type { LoadOptions, Pooling } from './loading'
import type { GenerationParams } from './params'
import type { TrainingFile, TrainingOptions } from './training'
import type { Count, Id, Int, Json } from './values'

export interface LoadCommand {
  type: 'load'
  options: LoadOptions
  /** The highest LogLevel that is passed on, from 0; or -1 for none. */
  verbosity: Int
}

export interface InspectCommand {
  type: 'inspect'
  options: LoadOptions
}

export interface DoctorCommand {
  type: 'doctor'
  options: LoadOptions
}

export interface ReadConversationCommand {
  type: 'read-conversation'
  path: string
}

/** What goes into a conversation's file after a run. */
export type Saving = 'nothing' | 'messages' | 'everything'

/** Text to continue, without a chat template. */
export interface RawText {
  text: string
  /** In place of the text, and with nothing added. */
  tokens: Int[] | undefined
  /** What follows the text that is to be written. */
  suffix: string | undefined
  /** Whether the names of control tokens are those tokens. */
  special: boolean
  /** Whether to report the chance of each of its tokens. */
  is_scored: boolean
}

export interface RunInput {
  chat: Json<NativeChat>
  params: GenerationParams
  cache_key: string
  cache_scope: string
  saving: Saving
  prefill_only: boolean
  continues_reply: boolean
  /** If set, the chat is empty. */
  raw: RawText | undefined
}

export interface RunCommand {
  type: 'run'
  input: RunInput
}

export interface CountCommand {
  type: 'count'
  input: RunInput
}

export interface RenderCommand {
  type: 'render'
  input: RunInput
}

export interface CancelCommand {
  type: 'cancel'
  /** Undefined cancels every run, and any finetuning. */
  runs: Id[] | undefined
}

export interface FinishReasoningCommand {
  type: 'finish-reasoning'
  run: Id
}

export interface SuspendCommand {
  type: 'suspend'
  suspended: boolean
}

export interface ForgetCommand {
  type: 'forget'
  cache_key: string
}

export interface MessagesCommand {
  type: 'messages'
  cache_key: string
  /** If set, at most this many, from the end. */
  last: Count | undefined
}

export interface RewindCommand {
  type: 'rewind'
  cache_key: string
  /** How many messages to keep; if negative, how many to remove. */
  count: Int
}

export interface LoadEmbedderCommand {
  type: 'load-embedder'
  options: LoadOptions
  /** If unset, the model's own. */
  pooling: Pooling | undefined
  verbosity: Int
}

export interface EmbedCommand {
  type: 'embed'
  /** For a reranker: what to score the texts against. */
  query: string | undefined
  texts: string[]
  truncate: boolean
}

export interface EmbedResult {
  /** Float32 in base64: a vector for each text, or a reranker's score. */
  numbers: string
  tokens: Count
}

export interface TokenizeCommand {
  type: 'tokenize'
  text: string
  special: boolean
}

export interface DetokenizeCommand {
  type: 'detokenize'
  tokens: Int[]
}

export interface FinetuneCommand {
  type: 'finetune'
  options: TrainingOptions
  train: TrainingFile
  validation: TrainingFile
}

export interface PauseCommand {
  type: 'pause'
}
