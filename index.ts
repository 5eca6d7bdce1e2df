import * as api from './lib/api'

// `require('thinkcap')` is the class itself, so the other exports are its properties.
const Llm = Object.assign(api.Llm, {
  Llm: api.Llm,
  Embedder: api.Embedder,
  LlmError: api.LlmError,
  contentParts: api.contentParts,
  limits: api.limits,
  tool: api.tool
})
type Llm = api.Llm

// A namespace cannot `export *`, so each type is named again. A test compares this with lib/api.ts.
declare namespace Llm {
  export type Llm = api.Llm
  export type ChatModel = api.ChatModel
  export type ActOptions = api.ActOptions
  export type ActEvent<Written = unknown> = api.ActEvent<Written>
  export type ActResponse<Output = unknown, Written = unknown> = api.ActResponse<Output, Written>
  export type ActResult<Output = unknown> = api.ActResult<Output>
  export type ExecutableTool<Schema = unknown> = api.ExecutableTool<Schema>
  export type ToolResult = api.ToolResult
  export type Diagnosis = api.Diagnosis
  export type DoctorOptions = api.DoctorOptions
  export type Inspection = api.Inspection
  export type InspectOptions = api.InspectOptions
  export type LlmError = api.LlmError
  export type ErrorCode = api.ErrorCode
  export type LlmOptions = api.LlmOptions
  export type LoadOptions = api.LoadOptions
  export type HubOptions = api.HubOptions
  export type DownloadProgress = api.DownloadProgress
  export type RunOptions = api.RunOptions
  export type Config = api.Config
  export type GenerationParams = api.GenerationParams
  export type Logger = api.Logger
  export type Device = api.Device
  export type ModelInfo = api.ModelInfo
  export type Sampling = api.Sampling
  export type Prompt = api.Prompt
  export type Message = api.Message
  export type MediaMessage = api.MediaMessage
  export type FinetuneOptions = api.FinetuneOptions
  export type FinetuneHandle = api.FinetuneHandle
  export type FinetuneProgress = api.FinetuneProgress
  export type FinetuneResult = api.FinetuneResult
  export type Tool = api.Tool
  export type ToolCall = api.ToolCall
  export type BatchItem = api.BatchItem
  export type Response<Output = unknown, Written = unknown> = api.Response<Output, Written>
  export type BatchResponse = api.BatchResponse
  export type RunEvent<Written = unknown> = api.RunEvent<Written>
  export type DeepPartial<Value> = api.DeepPartial<Value>
  export type Result<Output = unknown> = api.Result<Output>
  export type Stats = api.Stats
  export type Logprob = api.Logprob
  export type SavedMessage = api.SavedMessage
  export type SavedTool = api.SavedTool
  export type ChooseOptions = api.ChooseOptions
  export type ChoiceResult<Choice extends string = string> = api.ChoiceResult<Choice>
  export type CompleteOptions = api.CompleteOptions
  export type Embedder = api.Embedder
  export type EmbedderOptions = api.EmbedderOptions
  export type EmbedderInfo = api.EmbedderInfo
  export type EmbedOptions = api.EmbedOptions
  export type Ranked = api.Ranked
  export type ToolContext = api.ToolContext
  export type ToolMessage = api.ToolMessage
  export type LoadFailure = api.LoadFailure
  export type AssistantMessage = api.AssistantMessage
  export type ReasoningBudget = api.ReasoningBudget
  export type ReasoningEnd = api.ReasoningEnd
  export type Signal = api.Signal
  export type DeviceDiagnosis = api.DeviceDiagnosis
  export type ModelTrial = api.ModelTrial
  export type ContentPart = api.ContentPart
  export type Media = api.Media
  export type EmbedderConfig = api.EmbedderConfig
  export type ToolDefinition = api.ToolDefinition
  export type PromptOptions = api.PromptOptions
  export type Samples = api.Samples
  export type StopReason = api.StopReason
  export type TokenChance = api.TokenChance
}

export = Llm
