// What crosses to the engine's thread and back, as JSON. The other side is in addon/engine.
import type { ErrorCode } from '../core/errors'
import type { LogLevel } from '../core/logger'
import type { ReasoningEnd, RunEvent } from '../core/types'
import type { FinetuneProgress } from '../finetune/handle'

/** `text` comes before the image. `data` is base64. */
export type NativeImage = { text: string } & ({ path: string } | { data: string })

export interface NativeMessage {
  role: string
  content: string
  reasoning_content: string
  tool_calls: { id: string; name: string; arguments: string }[]
  tool_call_id: string
  name: string
  images: NativeImage[]
}

export interface NativeChat {
  messages: NativeMessage[]
  tools: { name: string; description: string; parameters: string; enforced: string }[]
}

export interface RunCommand {
  type: 'run' | 'count' | 'render'
  chat: NativeChat
  params: { seconds_to_answer: number | undefined }
  cacheKey?: string | undefined
  saveCacheToDisk?: boolean | undefined
  prefill?: boolean | undefined
}

export interface FinetuneCommand {
  type: 'finetune'
  trainPath: string
  validationPath: string
  adapterPath: string
  checkpointPath: string
  checkpointSteps: number
  chatTemplate: string
  /** What shapes the adapter. A checkpoint holds a copy, and resumes only under the same. */
  recipe: object
}

/** As the `run` of a cancel, stands for all of them. */
export const EVERY_RUN = -1

export type Command =
  | {
      type: 'load'
      paths: string[]
      draftPaths: string[]
      projectorPath: string | undefined
      config: object
      verbosity: number
    }
  | RunCommand
  | FinetuneCommand
  | { type: 'pause' }
  | { type: 'cancel' | 'finish-reasoning'; run: number }
  | { type: 'suspend'; suspended: boolean }
  | { type: 'forget'; cacheKey: string }
  | { type: 'tokenize'; text: string; special: boolean }
  | { type: 'detokenize'; tokens: number[] }

export type ChunkKind = 'reasoning' | 'answer' | 'raw' | 'late-answer' | 'block-break'

/** A command may have any number of these before its result or error. */
export type Update =
  | { type: 'progress'; fraction: number }
  | { type: 'training'; stats: FinetuneProgress | null }
  | { type: 'prefill'; done: number; total: number }
  | { type: 'chunk'; kind: ChunkKind; text: string }
  | { type: 'reasoning-end'; reason: ReasoningEnd }
  | { type: 'tool-call'; callId: string; name: string; arguments: string }
  // Only a worklet sends this, having made it from the others.
  | { type: 'event'; event: RunEvent }

export type Notice = { id: number } & (
  | Update
  | { type: 'result'; value: unknown }
  | { type: 'error'; code: ErrorCode; message: string }
  | { type: 'log'; level: LogLevel; message: string }
  | { type: 'closed' }
)
