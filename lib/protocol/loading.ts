// What it takes to load a model, and what is known of it afterwards.
import type { Count, Float, Int, Uint } from './values'

export type Backend = 'cpu' | 'vulkan' | 'metal' | 'opencl'

export type SplitMode = 'none' | 'layer' | 'row'

export interface AdapterOption {
  path: string
  scale: Float
}

export interface ReasoningTags {
  start: string
  end: string
}

/** Made from `config` by lib/options/config.ts. An empty value is for native code to choose. */
export interface LoadOptions {
  model_paths: string[]
  draft_paths: string[]
  projector_path: string
  adapters: AdapterOption[]
  /** @default true */
  wants_gpu: boolean
  backend: Backend | undefined
  /** Negative: all. */
  gpu_layers: Int | undefined
  /** An index, "integrated" or "dedicated". */
  main_gpu: string
  split_mode: SplitMode | undefined
  tensor_split: Float[]
  opencl_cache_dir: string
  gpu_check_dir: string
  /** 0: as trained. */
  context_size: Uint | undefined
  /** @default 1 */
  parallel: Uint
  threads: Int | undefined
  batch_size: Uint | undefined
  ubatch_size: Uint | undefined
  /** @default "auto" */
  load_mode: string
  flash_attention: boolean | undefined
  /** @default "f16" */
  cache_type_k: string
  /** @default "f16" */
  cache_type_v: string
  /** For the second copy of the weights that training uses. */
  is_finetuning: boolean
  /** If unset, a model that cannot speculate does without, and gets no warning. */
  speculates: boolean | undefined
  /** A text like a model's replies, from which the n-gram drafter begins. */
  draft_prior: string
  /** Whether a model's own head for multi-token prediction drafts too. */
  uses_own_head: boolean
  image_tokens: Uint | undefined
  n_discarded: Uint
  system_prompt: string
  prompt_cache_dir: string
  chat_template: string
  /** Empty tags mean that the model has none. */
  reasoning_tags: ReasoningTags | undefined
}

export interface LoadFraction {
  type: 'progress'
  fraction: Float
}

export type DeviceKind = 'cpu' | 'integrated' | 'dedicated'

/** A processor that a model can run on. */
export interface Device {
  backend: Backend
  /** As its maker calls it. */
  name: string
  kind: DeviceKind
  /** In bytes; 0 if the driver does not say. */
  memory: Count
  /** In bytes; 0 if the driver does not say. */
  freeMemory: Count
}

export type GpuCheck = 'passed' | 'failed' | 'crashed-before'

/** What the doctor finds of one device. */
export interface DeviceFindings {
  device: Device
  /** The version of its driver, or of the system if it has none of its own. */
  driver: string
  /** Null for the CPU, which the others are compared with. */
  check: GpuCheck | null
  /** Why it has not passed. */
  problem: string
  /** The milliseconds that its check takes once the shaders are compiled. */
  checkMs: Float
  /** How fast it reads Q4_0 weights for one token, which limits generation. 0 unless it passed. */
  gigabytesPerSecond: Float
  /** How fast it multiplies them for a batch, which limits prompts. */
  gigaflops: Float
}

/** A backend of this build that does not start. */
export interface MissingBackend {
  backend: Backend
  problem: string
}

export interface Findings {
  system: string
  threads: Int
  devices: DeviceFindings[]
  missingBackends: MissingBackend[]
}

/** The GPU has failed, and the model goes on in a new context. */
export interface GpuLost {
  type: 'gpu-lost'
  /** The name of the CPU, if the model has had to move there. */
  cpu: string | undefined
}

export interface ReasoningInfo {
  startTag: string
  endTag: string
  /** Whether the template opens the block, so that the model does not write the start tag. */
  forcedOpen: boolean
}

export type DraftSource = 'off' | 'ngram' | 'draft' | 'mtp'

/** What is known of any model that is loaded. */
export interface WeightsInfo {
  /** The backend of the main device. */
  backend: Backend
  /** The name of the main device. */
  device: string
  /** The names of all the GPUs in use. */
  gpus: string[]
  /** How many of the model's layers are on a GPU. */
  gpuLayers: Int
  /** Whether the GPU's results equal the CPU's. Null if there was no GPU to check. */
  gpuCheck: GpuCheck | null
  /** How many CPU threads compute. */
  threads: Int
  /** As llama.cpp names it, such as `qwen3`. */
  architecture: string
  /** As the model's file gives it. Empty if it gives none. */
  name: string
  /** The number of weights. */
  parameters: Count
  /** The size of the weights. */
  bytes: Count
  /** Such as `Q4_K_M`. */
  quantization: string
  /** In tokens. */
  trainedContext: Uint
}

export type FileKind = 'chat' | 'embedding' | 'reranker' | 'projector' | 'adapter' | 'other'

export interface MemoryEstimate {
  /** The bytes that a load adds to the process, once the context is full. */
  needed: Count
  /** What the process may still take, within its limits. With a dedicated GPU, its free memory too. */
  available: Count
  fits: boolean
}

/** What a GGUF file is. */
export interface Inspection {
  kind: FileKind
  architecture: string
  name: string
  parameters: Count
  bytes: Count
  quantization: string
  trainedContext: Uint
  /** In tokens, for all parallel runs together, as a load would choose it now. */
  contextSize: Uint
  memory: MemoryEstimate
}

export interface ModelInfo {
  flashAttention: boolean
  /** The type of the KV cache's keys, such as `f16`. */
  cacheTypeK: string
  /** The type of the KV cache's values. */
  cacheTypeV: string
  /** In tokens, for all parallel runs together. */
  contextSize: Uint
  /** In tokens, for one run's prompt and reply. */
  contextPerRun: Uint
  /** How many runs can decode together. */
  parallel: Uint
  /** How tokens are guessed ahead. */
  speculative: DraftSource
  /** Whether it has a projector that takes images. */
  vision: boolean
  /** Whether it has a projector that takes sound. */
  audio: boolean
  /** Null if the chat template does not show that the model reasons. */
  reasoning: ReasoningInfo | null
  /** Whether it can call tools: a sample call has passed its grammar and its parser. */
  tools: boolean
}

export interface LoadResult {
  weights: WeightsInfo
  info: ModelInfo
  /** What the model's file recommends, unchecked. */
  sampling: Record<string, string>
  /** Every name in the chat template's code. */
  templateNames: string[]
  warnings: string[]
}

/** How the tokens of a text become one result. 'rank' gives a score, and the others a vector. */
export type Pooling = 'mean' | 'cls' | 'last' | 'rank'

export interface EmbedderInfo {
  /** The length of a vector; 0 for a reranker, which gives none. */
  dimensions: Count
  /** The most tokens in a text, or in a query and a document together. */
  contextSize: Count
  /** How the tokens of a text become one result. `'rank'` is a reranker's. */
  pooling: Pooling
}

export interface EmbedderLoadResult {
  weights: WeightsInfo
  info: EmbedderInfo
  warnings: string[]
}
