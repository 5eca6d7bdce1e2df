// What JavaScript asks of an engine. Each command ends with one result or one error.
import type { NativeChat } from '../native/messages'
import type { LoadOptions } from './loading'
import type { GenerationParams } from './params'
import type { TrainingOptions } from './training'
import type { Id, Int, Json } from './values'

export interface LoadCommand {
  type: 'load'
  options: LoadOptions
  /** The highest LogLevel that is passed on, from 0; or -1 for none. */
  verbosity: Int
}

export interface RunInput {
  chat: Json<NativeChat>
  params: GenerationParams
  cache_key: string
  saves: boolean
  prefill_only: boolean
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
  /** -1 cancels every run, and any finetuning. */
  run: Id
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
}

export interface PauseCommand {
  type: 'pause'
}
