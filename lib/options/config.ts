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
  /** Where the model runs. If no GPU can be used, `'gpu'` falls back to the CPU with a warning. */
  device: { kind: oneOf('gpu', 'cpu'), default: 'gpu' },
  /**
   * The [backend](docs/backends.md) that runs the model. If you name a backend that cannot be used,
   * the load fails and does not fall back.
   */
  backend: { kind: oneOf('auto', 'cpu', 'vulkan', 'metal', 'opencl'), default: 'auto' },
  /** How many of the model's layers go on the GPU. -1 means all. The default is as many as fit. */
  gpu_layers: { kind: integer(-1) },
  /** Which GPU to use. A number counts the devices of one backend, from 0. */
  main_gpu: { kind: mainGpu },
  /**
   * How the model is spread over several GPUs. The default is `'layer'` if `tensor_split` is set,
   * and otherwise `'none'`.
   */
  split_mode: { kind: oneOf('none', 'layer', 'row') },
  /** Each GPU's share of the model. */
  tensor_split: { kind: shares },
  /**
   * A folder that keeps compiled OpenCL kernels. Only the first OpenCL model of a process can set
   * it.
   */
  openclCacheDir: { kind: path },
  /**
   * A folder that keeps the results of [GPU checks](docs/backends.md#the-check). The default is a
   * folder inside `openclCacheDir` if that is set, and otherwise inside the system's folder for
   * caches.
   */
  gpuCheckDir: { kind: path },
  /**
   * The size of the context in tokens, which is split evenly among the parallel runs. 0 means the
   * size that the model was trained with. By default thinkcap [picks a size that fits the
   * memory](docs/models.md#the-default-context).
   */
  ctx_size: { kind: integer(0, 2 ** 24) },
  /** How many runs can generate at the same time. Further runs wait in a queue. */
  parallel: { kind: integer(1, 256), default: 1 },
  /**
   * The most CPU threads that compute. A [busy device](docs/performance.md#busy) gets fewer. The
   * default is one thread for each fast physical core, and at most four on a phone. A number above
   * the usable cores is lowered, with a warning.
   */
  threads: { kind: integer(1, 512) },
  /** An upper limit on `ubatch_size`. */
  batch_size: { kind: integer(1, 65536) },
  /** The most tokens that the model evaluates in one forward pass. The default is 512. */
  ubatch_size: { kind: integer(1, 65536) },
  /**
   * How the weights are read. `'none'` copies them into memory, `'mmap'` maps the file, `'mlock'`
   * locks them in memory, and `'dio'` uses direct I/O. `'auto'` [copies on desktops and maps on
   * phones](docs/models.md#replacing-a-models-file).
   */
  load_mode: { kind: oneOf('auto', 'none', 'mmap', 'mlock', 'mmap+mlock', 'dio'), default: 'auto' },
  /**
   * Whether to use flash attention. `'auto'` turns it on, except for BitNet and Grok models, and on
   * a GPU that cannot compute it.
   */
  flash_attn: { kind: onOffAuto, default: 'auto' },
  /**
   * The type in which the KV cache stores its keys. See
   * [backends](docs/backends.md#attention-and-the-kv-cache).
   */
  cache_type_k: { kind: cacheType, default: 'f16' },
  /** The type in which the KV cache stores its values. A quantized type needs flash attention. */
  cache_type_v: { kind: cacheType, default: 'f16' },
  /**
   * How to [guess tokens ahead](docs/speculation.md), which speeds up generation. The default is
   * `'draft'` if `files.draftModel` is set, and otherwise `'ngram'`.
   */
  speculative: { kind: speculative },
  /**
   * The [LoRA adapters](docs/finetuning.md#adapters) to apply. An adapter's scale is 1 by default.
   */
  lora: { kind: adapters },
  /**
   * The most tokens that an [image](docs/images.md) may take. A larger image is scaled down. The
   * default is a quarter of a run's context, and at most what fits in one forward pass.
   */
  image_max_tokens: { kind: integer(16) },
  /**
   * The least number of old tokens to drop when [the context is
   * full](docs/conversations.md#a-full-context), so that the run can go on. At 0, nothing is
   * dropped, and a full context ends the run.
   */
  n_discarded: { kind: integer(0), default: 0 },
  /** The system message for prompts that do not begin with one. */
  system_prompt: { kind: text },
  /**
   * A folder that keeps the evaluated system prompt and tools across restarts, for a [warm
   * start](docs/conversations.md#a-warm-start). Its files are not encrypted.
   */
  promptCacheDir: { kind: path },
  /**
   * Replaces the model's chat template. Give Jinja source, the path of a file of Jinja source, or
   * `'chatml'`.
   */
  chat_template: { kind: source },
  /**
   * The tags that open and close the model's thought, for a model whose tags are [not
   * detected](docs/templates.md#finding-the-reasoning). Pass `false` for a model that has no such
   * tags.
   */
  reasoning_tags: { kind: reasoningTags },
  /** Whether prompts may have tools. With `false`, a prompt that has tools is refused. */
  tools: { kind: boolean, default: true },
  /**
   * Saves context in a conversation. Once the model has used tools and then answered, the
   * conversation drops the tools, the calls and their results.
   */
  tools_compact: { kind: boolean, default: false },
  /**
   * How much of llama.cpp's log the logger gets. 0 gives errors, 1 adds warnings, 2 adds
   * information, and 3 adds debugging messages.
   */
  verbosity: { kind: integer(0, 3), default: 0 }
} satisfies Table

export const CONFIG = { ...LOADING, ...GENERATION }

/**
 * The settings of a model. The page of options lists [every key](docs/options.md#config) with its
 * values and its default. `config` also takes every key of {@link GenerationParams}, as the default
 * for the model's runs.
 *
 * @category Models
 */
export type Config = InputOf<typeof CONFIG>
export type LoadingValues = SettledOf<typeof LOADING>
