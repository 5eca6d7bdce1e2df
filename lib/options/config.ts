import { isObject, listOf } from '../core/json'
import { checkLimit } from '../core/limits'
import { GENERATION } from './generation'
import { source } from './generation-kinds'
import { boolean, integer, type Kind, number, numberOf, oneOf, path, text, wordOf } from './kinds'
import { type InputOf, readOptions, type SettledOf, type Table } from './table'
import { reasoningTags } from './template'

const mainGpu: Kind<number | string, string> = {
  expects: "a device's number, 'integrated' or 'dedicated'",
  parse: (value, name) =>
    oneOf('integrated', 'dedicated').parse(value, name) ?? integer(0).parse(value, name)?.toString()
}

const shares: Kind<string | readonly (number | string)[], number[]> = {
  expects: "a list of shares such as [3, 1] or '3,1'",
  parse(value) {
    const parts = typeof value === 'string' ? value.split(/[,/]/) : value
    const numbers = Array.isArray(parts) && parts.length <= 16 ? Array.from(parts, numberOf) : []
    const isValid = numbers.every((share) => share >= 0 && share <= 1e9)
    return isValid && numbers.some((share) => share > 0) ? numbers : undefined
  }
}

const onOffAuto: Kind<boolean | string | number, boolean | 'auto'> = {
  expects: "'on', 'off' or 'auto'",
  parse: (value, name) =>
    wordOf(value) === 'auto' || numberOf(value) === -1 ? 'auto' : boolean.parse(value, name)
}

// Native code knows which types each backend takes, and says so in its error.
const cacheType: Kind<string, string> = {
  expects: "a KV-cache type such as 'f16' or 'q8_0'",
  parse: (value) => wordOf(value)?.slice(0, 32) || undefined
}

const speculative: Kind<'off' | 'ngram' | 'draft' | 'mtp' | (string & {}) | false, string> = {
  expects: "'off', 'ngram', 'draft' or 'mtp'",
  parse(value, name) {
    const isOff = boolean.parse(value, name) === false || wordOf(value) === 'none'
    return isOff
      ? 'off'
      : oneOf('ngram', 'draft', 'mtp').parse(wordOf(value)?.replace('-', ''), name)
  }
}

type Adapter = string | { path: string; scale?: number | string }

const adapters: Kind<Adapter | readonly Adapter[], { path: string; scale: number }[]> = {
  expects: 'a path, `{ path, scale }`, or a list of those',
  parse(value, name) {
    const list = value === '' ? [] : listOf(value)
    checkLimit('adapters', list.length, `adapters in ${name}`)
    const table = { path: { kind: path }, scale: { kind: number(-100, 100) } }
    const valid = list.flatMap((each) => {
      const given = readOptions(table, isObject(each) ? each : { path: each }, name)
      return given.path === undefined ? [] : { path: given.path, scale: given.scale ?? 1 }
    })
    return valid.length === list.length ? valid : undefined
  }
}

export const LOADING = {
  /** `'gpu'` falls back to the CPU with a warning. */
  device: { kind: oneOf('gpu', 'cpu'), default: 'gpu' },
  /** A backend that is named fails to load rather than fall back. See [backends](backends.md). */
  backend: { kind: oneOf('auto', 'cpu', 'vulkan', 'metal', 'opencl'), default: 'auto' },
  /** Layers on the GPU; -1 is all. By default, as many as fit. */
  gpu_layers: { kind: integer(-1) },
  /** Which GPU. Numbers count one backend's devices, from 0. */
  main_gpu: { kind: mainGpu },
  /** How to spread over several GPUs. By default `'layer'` with `tensor_split`, else `'none'`. */
  split_mode: { kind: oneOf('none', 'layer', 'row') },
  /** Each GPU's share of the model. */
  tensor_split: { kind: shares },
  /** A folder for compiled OpenCL kernels. Only the first OpenCL model of a process can set it. */
  openclCacheDir: { kind: path },
  /**
   * A folder for the results of [GPU checks](backends.md#the-check). By default one in
   * `openclCacheDir`, else in the system's folder for caches.
   */
  gpuCheckDir: { kind: path },
  /**
   * Tokens of context, split evenly among parallel runs; 0 is as trained. By default it
   * [follows the memory](models.md#the-default-context).
   */
  ctx_size: { kind: integer(0, 2 ** 24) },
  /** How many runs decode together. Further runs wait in a queue. */
  parallel: { kind: integer(1, 256), default: 1 },
  /**
   * The most threads that compute; a [busy device](performance.md#busy) gets fewer. By default, one
   * per fast physical core, and at most four on a phone. A number above the usable cores is lowered,
   * with a warning.
   */
  threads: { kind: integer(1, 512) },
  /** A cap on `ubatch_size`. */
  batch_size: { kind: integer(1, 65536) },
  /** The most tokens in one step. By default 512. */
  ubatch_size: { kind: integer(1, 65536) },
  /**
   * How the weights are read: copied (`'none'`), mapped, locked in memory, or by direct I/O.
   * `'auto'` [copies on desktops, and maps on phones](models.md#replacing-a-models-file).
   */
  load_mode: { kind: oneOf('auto', 'none', 'mmap', 'mlock', 'mmap+mlock', 'dio'), default: 'auto' },
  /** `'auto'` is on, except for BitNet models. */
  flash_attn: { kind: onOffAuto, default: 'auto' },
  /** The type of the KV cache's keys. See [backends](backends.md#attention-and-the-kv-cache). */
  cache_type_k: { kind: cacheType, default: 'f16' },
  /** The type of the KV cache's values. A quantized type needs flash attention. */
  cache_type_v: { kind: cacheType, default: 'f16' },
  /**
   * How to [guess tokens ahead](speculation.md). By default `'draft'` with `files.draftModel`, else
   * `'ngram'`.
   */
  speculative: { kind: speculative },
  /** [LoRA adapters](finetuning.md#adapters), each at scale 1 by default. */
  lora: { kind: adapters },
  /**
   * A larger [image](images.md) is scaled down to this many tokens. By default a quarter of a run's
   * context, and at most one step.
   */
  image_max_tokens: { kind: integer(16) },
  /**
   * Above 0, a full context [slides](conversations.md#a-full-context) by at least this many tokens.
   */
  n_discarded: { kind: integer(0), default: 0 },
  /** The system message for prompts that do not begin with one. */
  system_prompt: { kind: text },
  /**
   * A folder that keeps the evaluated system prompt and tools across restarts, for a
   * [warm start](conversations.md#a-warm-start). It holds them unencrypted.
   */
  promptCacheDir: { kind: path },
  /** Replaces the model's chat template: Jinja source, the path of a file of it, or `'chatml'`. */
  chat_template: { kind: source },
  /**
   * The start and end tags of the model's reasoning, if they are [not
   * detected](templates.md#finding-the-reasoning). Pass `false` for a model that has none.
   */
  reasoning_tags: { kind: reasoningTags },
  /** `false` refuses prompts that have tools. */
  tools: { kind: boolean, default: true },
  /** Once a tool chain ends in an answer, its conversation drops the tools and round trips. */
  tools_compact: { kind: boolean, default: false },
  /** How much of llama.cpp's log the logger gets: 0 errors, 1 warnings, 2 info, 3 debug. */
  verbosity: { kind: integer(0, 3), default: 0 }
} satisfies Table

export const CONFIG = { ...LOADING, ...GENERATION }

/** Settings for a model, and defaults for its runs. docs/options.md describes each. */
export type Config = InputOf<typeof CONFIG>
export type LoadingValues = SettledOf<typeof LOADING>
