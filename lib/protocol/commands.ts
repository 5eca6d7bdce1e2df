// What JavaScript asks of an engine. Each command ends with one result or one error.
import type { StoredChat } from './chat'
import type { LoadOptions, Pooling } from './loading'
import type { GenerationParams } from './params'
import type { TrainingFile, TrainingOptions } from './training'
import type { Count, Id, Int, Json, Uint } from './values'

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

export interface OpenConversationCommand {
  type: 'open-conversation'
  path: string
  /** Of the messages that JavaScript has last read or saved. Empty stands for no file. */
  checksum: string
}

export interface OpenedConversation {
  checksum: string
  /** Left out if the checksum is the one that was given. */
  chat: Json<StoredChat> | undefined
}

/** Its result is the new checksum. It fails if the file no longer has the given one. */
export interface SaveConversationCommand {
  type: 'save-conversation'
  path: string
  checksum: string
  chat: Json<StoredChat>
  /** Whether the KV state that the conversation's last run has kept, if any, goes into the file. */
  with_state: boolean
}

/** Messages of the conversation have been removed, so none of its KV state is to stay set aside. */
export interface WithdrawStateCommand {
  type: 'withdraw-state'
  path: string
}

/** When a run keeps its KV state for the save that follows. A reply with calls is no answer. */
export type KeepsState = 'never' | 'always' | 'after-answer'

/** A run as a turn of a conversation. It does nothing, and has no stats, if the file has another checksum. */
export interface TurnInput {
  path: string
  checksum: string
  keeps_state: KeepsState
  /** Old turns have slid out of the context, and the chat comes without them. */
  lacks_old_turns: boolean
  /** `finishReasoning` was called while the run waited. */
  finishes_reasoning: boolean
  /** Under `tools_compact`: the chat that is kept after an answer. The KV cache is cut to fit it. */
  without_tools: Json<StoredChat> | undefined
}

/** What a turn adds to its conversation. It comes before the run's result, if there is anything. */
export interface TurnRecord {
  type: 'turn'
  /** It has the header that was used, and the whole reply, if any, as its only message. */
  chat: Json<StoredChat>
  /** How many more messages have slid out of the context. */
  dropped_messages: Count
  /** By path: the bytes, in base64, of each image that the run has read from a file. */
  images: Record<string, string>
}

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
  chat: Json<StoredChat>
  params: GenerationParams
  turn: TurnInput | undefined
  cache_scope: string
  uses_prompt_cache: boolean
  /** Whether tool results are cut short where the context has no room for them. */
  shortens_results: boolean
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

/** Gives each later run this many tokens of context. The weights, the runs and the KV caches stay. Its result says whether that could be done. */
export interface GrowCommand {
  type: 'grow'
  context_per_run: Uint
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
