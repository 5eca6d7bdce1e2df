/**
 * Runs language models and embedding models on this device. Start with {@link Llm}, which is also
 * the default export and the value of `require('thinkcap')`. [API](docs/api.md) explains how the
 * parts fit together.
 *
 * @module thinkcap
 */

export type { ActOptions } from './act/options'
export type { ActResult } from './act/outcome'
export type { ActEvent, ActResponse } from './act/response'
export { contentParts } from './act/results'
export { type ExecutableTool, type ToolContext, type ToolResult, tool } from './act/tools'
export type { ChatModel } from './chat-model'
export type { ToolMessage } from './conversations/hold'
export { type ErrorCode, LlmError, type LoadFailure } from './core/errors'
export { limits } from './core/limits'
export type { Logger } from './core/logger'
export type {
  AssistantMessage,
  DeepPartial,
  Device,
  EmbedderInfo,
  Logprob,
  ModelInfo,
  ReasoningEnd,
  Result,
  RunEvent,
  Sampling,
  Signal,
  Stats,
  ToolCall
} from './core/types'
export type { DeviceDiagnosis, Diagnosis, ModelTrial } from './doctor'
export { Embedder, type Ranked } from './embedder'
export type { FinetuneHandle, FinetuneProgress, FinetuneResult } from './finetune/handle'
export type { FinetuneOptions } from './finetune/options'
export type { Inspection } from './inspecting'
export { Llm } from './llm'
export type { ReasoningBudget } from './options/budget'
export type { ChooseOptions } from './options/choose'
export type { Config } from './options/config'
export type { ContentPart, Media } from './options/content'
export type { EmbedderConfig, EmbedderOptions, EmbedOptions } from './options/embedder'
export type { GenerationParams } from './options/generation'
export type { DownloadProgress, HubOptions } from './options/hub'
export type { DoctorOptions, InspectOptions, LlmOptions, LoadOptions } from './options/model'
export type { MediaMessage, Message, Prompt, Tool, ToolDefinition } from './options/prompt'
export type { BatchItem, CompleteOptions, PromptOptions, RunOptions } from './options/run'
export type { Samples } from './options/samples'
export type { SavedMessage, SavedTool } from './options/saved-messages'
export type { StopReason, TokenChance } from './protocol/events'
export type { BatchResponse } from './response/batch-response'
export type { ChoiceResult } from './response/choice'
export type { Response } from './response/response'
