// The SDK's types. It is an ES module, and none of its code is loaded.
export type {
  EmbeddingModelV4 as EmbeddingModel,
  LanguageModelV4 as LanguageModel,
  LanguageModelV4CallOptions as CallOptions,
  LanguageModelV4Content as Content,
  LanguageModelV4GenerateResult as GenerateResult,
  LanguageModelV4Message as SdkMessage,
  LanguageModelV4StreamPart as StreamPart,
  LanguageModelV4ToolResultOutput as ToolOutput,
  RerankingModelV4 as RerankingModel,
  SharedV4Warning as Warning
} from '@ai-sdk/provider' with { 'resolution-mode': 'import' }
