// What `finetune` takes and reports.
import type { Count, Float, Int, Uint } from './values'

export type Decay = 'cosine' | 'constant' | 'linear'

export interface TrainingChat {
  /** Such as "line 3". */
  place: string
  /** As JSON, in the shape of a run's. */
  chat: string
  /** The indices of the messages that are only context. */
  unlearned: Count[]
}

/** Made by lib/finetune/data.ts. It has chats or plain text. */
export interface TrainingFile {
  /** Empty if there is no such file. */
  name: string
  text: string
  chats: TrainingChat[]
  /** In bytes. */
  longest_line: Count
}

/** Made by lib/finetune/options.ts. The defaults here are for native tests. */
export interface TrainingOptions {
  validation_share: number
  adapter_path: string
  checkpoint_path: string
  /** 0: only at a pause. */
  checkpoint_steps: Count
  /** Between the checkpoints that are written beside the adapter without being asked for. */
  autosave_seconds: number | undefined
  chat_template: string
  /** @default 1 */
  epochs: Count
  /** @default 128 */
  context: Count
  /** The user has set no `context`, so it grows to fit the chats. */
  fits_chats: boolean
  /** Examples in a step. @default 1 */
  batch: Count
  assistant_only: boolean
  /** As GGUF names them. */
  modules: string[]
  /** @default 8 */
  rank: Int
  /** @default 16 */
  alpha: Float
  /** @default 0.02F */
  init_deviation: Float
  /** 0: any. @default 42 */
  seed: Uint
  /** @default 1e-4 */
  learning_rate: number
  final_rate: number
  decay: Decay
  warmup_share: number
  warmup_steps: Count
  /** @default 0.01F */
  weight_decay: Float
  /** JSON of the options that a checkpoint is tied to, by their public names. @default "{}" */
  identity: string
}

/** After each batch. The names are those of `@qvac/llm-llamacpp`. */
export interface FinetuneProgress {
  /** False while validating. */
  is_train: boolean
  /** The mean for each predicted token, over this epoch's batches of this kind so far. */
  loss: number
  /** The share of those tokens that the model predicted. */
  accuracy: number
  /** The loss of the last batch alone. */
  batch_loss: number
  /** Updates of the adapter so far. */
  global_steps: Count
  /** From 1. The validation before training is epoch 0. */
  current_epoch: Count
  /** From 1. */
  current_batch: Count
  /** Batches of this kind in an epoch. */
  total_batches: Count
  tokens_per_second: number
  elapsed_ms: number
  /** An estimate of the time that is left. */
  eta_ms: number
}

export interface TrainingUpdate {
  type: 'training'
  /** Missing in the first update, which says that training has begun. */
  stats?: FinetuneProgress
}

/** Each loss and accuracy is that of the last whole pass, if there has been one. */
export interface FinetuneStats {
  global_steps: Count
  epochs_completed: Count
  train_loss?: number
  train_accuracy?: number
  val_loss?: number
  val_accuracy?: number
  initial_val_loss?: number
  initial_val_accuracy?: number
}

export type FinetuneStatus = 'COMPLETED' | 'PAUSED'

export interface FinetuneOutcome {
  status: FinetuneStatus
  /** Of the adapter or, after a pause, of the checkpoint. */
  path: string
  stats: FinetuneStats
}
