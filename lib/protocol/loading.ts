// What it takes to load a model, and what is known of it afterwards.
import type { Count, Float, Int, Uint } from './values'

/** @inline */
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

/** @inline */
export type DeviceKind = 'cpu' | 'integrated' | 'dedicated'

/**
 * A processor that a model can run on.
 *
 * @category Devices and files
 */
export interface Device {
  /** The backend that drives the device. */
  backend: Backend
  /** The name that the device's maker gives it. */
  name: string
  /** Whether the device is the CPU, an integrated GPU or a dedicated GPU. */
  kind: DeviceKind
  /** The device's memory in bytes, or 0 if the driver does not say. */
  memory: Count
  /** The device's free memory in bytes, or 0 if the driver does not say. */
  freeMemory: Count
}

/** @inline */
export type GpuCheck = 'passed' | 'failed' | 'crashed-before'

/** What the doctor finds of one device. */
export interface DeviceFindings {
  /** The device that these findings are about. */
  device: Device
  /**
   * The version of the device's driver, or of the system if the device has no driver of its own.
   */
  driver: string
  /**
   * The result of [the check](docs/backends.md#the-check). It is null for the CPU, which the other
   * devices are compared with.
   */
  check: GpuCheck | null
  /** Why the device has not passed. It is empty if there is no problem. */
  problem: string
  /** The milliseconds that the check takes once the shaders are compiled. */
  checkMs: Float
  /**
   * How fast the device reads Q4_0 weights for one token, which limits the speed of generating. It
   * is 0 unless the device has passed.
   */
  gigabytesPerSecond: Float
  /**
   * How fast the device multiplies Q4_0 weights for a batch, which limits the speed of reading a
   * prompt.
   */
  gigaflops: Float
}

/**
 * A backend of this build that does not start.
 *
 * @inline
 */
export interface MissingBackend {
  /** The backend that does not start. */
  backend: Backend
  /** Why the backend does not start. */
  problem: string
}

export interface Findings {
  /**
   * The operating system. Except on Windows, its version and the processor's architecture follow.
   */
  system: string
  /** How many CPU threads compute. */
  threads: Int
  devices: DeviceFindings[]
  /** The backends of this build that do not start, each with its `problem`. */
  missingBackends: MissingBackend[]
}

/** The GPU has failed, and the model goes on in a new context. */
export interface GpuLost {
  type: 'gpu-lost'
  /** The name of the CPU, if the model has had to move there. */
  cpu: string | undefined
}

/** @inline */
export interface ReasoningInfo {
  /** The tag that opens a thought, such as `<think>`. */
  startTag: string
  /** The tag that closes a thought. */
  endTag: string
  /** Whether the chat template writes the start tag, so that the model does not. */
  forcedOpen: boolean
}

/** @inline */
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
  /**
   * The result of [the check](docs/backends.md#the-check) that the GPU computes what the CPU does.
   * It is null if there was no GPU to check.
   */
  gpuCheck: GpuCheck | null
  /** How many CPU threads compute. */
  threads: Int
  /** The model's architecture as llama.cpp names it, such as `qwen3`. */
  architecture: string
  /** The model's name from its file. It is empty if the file gives none. */
  name: string
  /** The number of weights. */
  parameters: Count
  /** The size of the weights in bytes. */
  bytes: Count
  /** The quantization of the weights, such as `Q4_K_M`. */
  quantization: string
  /** The size of context that the model was trained with, in tokens. */
  trainedContext: Uint
}

/** @inline */
export type FileKind = 'chat' | 'embedding' | 'reranker' | 'projector' | 'adapter' | 'other'

/** @inline */
export interface MemoryEstimate {
  /** An estimate of the bytes that a load adds to the process, once the context is full. */
  needed: Count
  /**
   * The bytes that the process may still take within its limits. The free memory of a dedicated GPU
   * counts too.
   */
  available: Count
  /** Whether the available memory is enough. */
  fits: boolean
}

/**
 * The result of `Llm.inspect()`: what a GGUF file is, and whether it fits in memory.
 *
 * @category Devices and files
 */
export interface Inspection {
  /** What the file holds. */
  kind: FileKind
  /** The model's architecture as llama.cpp names it, such as `qwen3`. */
  architecture: string
  /** The model's name from its file. It is empty if the file gives none. */
  name: string
  /** The number of weights. */
  parameters: Count
  /** The size of the weights in bytes. */
  bytes: Count
  /** The quantization of the weights, such as `Q4_K_M`. */
  quantization: string
  /** The size of context that the model was trained with, in tokens. */
  trainedContext: Uint
  /** The tokens of context that a load would choose now, for all parallel runs together. */
  contextSize: Uint
  /** The memory that a load needs, and the memory that there is. */
  memory: MemoryEstimate
}

export interface ModelInfo {
  /** Whether flash attention is on. */
  flashAttention: boolean
  /** The type of the KV cache's keys, such as `f16`. */
  cacheTypeK: string
  /** The type of the KV cache's values. */
  cacheTypeV: string
  /** The tokens of context, for all parallel runs together. */
  contextSize: Uint
  /** The tokens of context for one run's prompt and reply. */
  contextPerRun: Uint
  /** How many runs can generate at the same time. */
  parallel: Uint
  /** How tokens are [guessed ahead](docs/speculation.md). */
  speculative: DraftSource
  /** Whether the model has a projector that takes images. */
  vision: boolean
  /** Whether the model has a projector that takes sound. */
  audio: boolean
  /**
   * The tags that open and close the model's thought. `forcedOpen` is true if the chat template
   * writes the start tag, so that the model does not. The value is null if the template does not
   * show that the model reasons.
   */
  reasoning: ReasoningInfo | null
  /**
   * Whether the model can call tools. At load, a sample call must pass the model's grammar and
   * parser for calls.
   */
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

/**
 * How the tokens of a text become one result. 'rank' gives a score, and the others a vector.
 *
 * @inline
 */
export type Pooling = 'mean' | 'cls' | 'last' | 'rank'

export interface EmbedderInfo {
  /** The length of a vector. It is 0 for a reranker, which gives no vectors. */
  dimensions: Count
  /** The most tokens in a text, or in a query and a document together. */
  contextSize: Count
  /** How the tokens of a text become one result. A reranker has `'rank'`. */
  pooling: Pooling
}

export interface EmbedderLoadResult {
  weights: WeightsInfo
  info: EmbedderInfo
  warnings: string[]
}
