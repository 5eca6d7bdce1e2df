export type { ActOptions } from './act/options'
export type { ActResult } from './act/outcome'
export type { ActEvent, ActResponse } from './act/response'
export { contentParts } from './act/results'
export { type ExecutableTool, type ToolResult, tool } from './act/tools'
export type { ChatModel } from './chat-model'
export { type ErrorCode, LlmError } from './core/errors'
export { limits } from './core/limits'
export type { Logger } from './core/logger'
export type {
  DeepPartial,
  Device,
  EmbedderInfo,
  Logprob,
  ModelInfo,
  Result,
  RunEvent,
  Sampling,
  Stats,
  ToolCall
} from './core/types'
export type { Diagnosis } from './doctor'
export { Embedder, type Ranked } from './embedder'
export type { FinetuneHandle, FinetuneProgress, FinetuneResult } from './finetune/handle'
export type { FinetuneOptions } from './finetune/options'
export type { Inspection } from './inspecting'
export { Llm } from './llm'
export type { ChooseOptions } from './options/choose'
export type { Config } from './options/config'
export type { EmbedderOptions, EmbedOptions } from './options/embedder'
export type { GenerationParams } from './options/generation'
export type { DownloadProgress, HubOptions } from './options/hub'
export type { DoctorOptions, InspectOptions, LlmOptions, LoadOptions } from './options/model'
export type { MediaMessage, Message, Prompt, Tool } from './options/prompt'
export type { BatchItem, CompleteOptions, RunOptions } from './options/run'
export type { SavedMessage, SavedTool } from './options/saved-messages'
export type { BatchResponse } from './response/batch-response'
export type { ChoiceResult } from './response/choice'
export type { Response } from './response/response'
