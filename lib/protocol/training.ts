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

/**
 * The progress of a finetuning, which is reported after each batch. The names are those of
 * `@qvac/llm-llamacpp`.
 *
 * @category Finetuning
 */
export interface FinetuneProgress {
  /** True for a batch of training, and false for a batch of validation. */
  is_train: boolean
  /** The mean loss per predicted token, over this epoch's training or validation so far. */
  loss: number
  /**
   * The share of tokens that the model predicted correctly, over this epoch's training or
   * validation so far.
   */
  accuracy: number
  /** The loss of the last batch alone. */
  batch_loss: number
  /** How often the adapter has been updated so far. */
  global_steps: Count
  /** The number of the epoch, from 1. The validation before training is epoch 0. */
  current_epoch: Count
  /** The number of the batch, from 1. */
  current_batch: Count
  /** How many batches an epoch's training or validation has. */
  total_batches: Count
  /** The speed, in tokens per second. */
  tokens_per_second: number
  /** The milliseconds that have passed. */
  elapsed_ms: number
  /** An estimate of the milliseconds that are left. */
  eta_ms: number
}

export interface TrainingUpdate {
  type: 'training'
  /** Missing in the first update, which says that training has begun. */
  stats?: FinetuneProgress
}

/** @inline */
export interface FinetuneStats {
  /** How often the adapter has been updated. */
  global_steps: Count
  /** How many epochs are complete. */
  epochs_completed: Count
  /** The loss on the training data. */
  train_loss?: number
  /** The accuracy on the training data. */
  train_accuracy?: number
  /** The loss on the validation data. */
  val_loss?: number
  /** The accuracy on the validation data. */
  val_accuracy?: number
  /** The loss on the validation data before training. */
  initial_val_loss?: number
  /** The accuracy on the validation data before training. */
  initial_val_accuracy?: number
}

/** @inline */
export type FinetuneStatus = 'COMPLETED' | 'PAUSED'

export interface FinetuneOutcome {
  /** Whether the training is complete, or was paused. */
  status: FinetuneStatus
  /** The path of the adapter or, after a pause, of the checkpoint. */
  path: string
  /**
   * The totals. Each loss and accuracy is that of the last whole pass over the data, and is missing
   * if there has been none.
   */
  stats: FinetuneStats
}
