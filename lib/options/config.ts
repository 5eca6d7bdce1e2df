import { isObject, listOf } from '../core/json'
import { checkLimit } from '../core/limits'
import { GENERATION } from './generation'
import { source } from './generation-kinds'
import { boolean, integer, type Kind, number, numberOf, oneOf, path, text, wordOf } from './kinds'
import { type InputOf, readOptions, type Table, type ValuesOf } from './table'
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

const speculative: Kind<'off' | 'ngram' | 'draft' | (string & {}) | false, string> = {
  expects: "'off', 'ngram' or 'draft'",
  parse(value, name) {
    const isOff = boolean.parse(value, name) === false || wordOf(value) === 'none'
    return isOff ? 'off' : oneOf('ngram', 'draft').parse(wordOf(value)?.replace('-', ''), name)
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
  device: {
    kind: oneOf('gpu', 'cpu'),
    default: 'gpu',
    doc: "`'gpu'` falls back to the CPU with a warning"
  },
  backend: {
    kind: oneOf('auto', 'cpu', 'vulkan', 'metal', 'opencl'),
    default: 'auto',
    doc: 'A named one never falls back. See [backends](backends.md)'
  },
  gpu_layers: {
    kind: integer(-1),
    doc: 'Layers on the GPU; -1 is all. By default, as many as fit'
  },
  main_gpu: { kind: mainGpu, doc: "Which GPU. Numbers count one backend's devices, from 0" },
  split_mode: {
    kind: oneOf('none', 'layer', 'row'),
    doc: "How to spread over several GPUs. By default `'layer'` with `tensor_split`, else `'none'`"
  },
  tensor_split: { kind: shares, doc: "Each GPU's share of the model" },
  openclCacheDir: {
    kind: path,
    doc: 'A folder for compiled OpenCL kernels. The first OpenCL model of a process decides it'
  },
  ctx_size: {
    kind: integer(0, 2 ** 24),
    doc: 'Tokens of context, split evenly among parallel runs; 0 is as trained. By default 4,096 for each run, or as trained if that is less'
  },
  parallel: { kind: integer(1, 256), default: 1, doc: 'Runs that decode together. More wait' },
  threads: { kind: integer(1, 512), doc: 'By default, one per fast physical core' },
  batch_size: { kind: integer(1, 65536), doc: 'A cap on `ubatch_size`' },
  ubatch_size: { kind: integer(1, 65536), doc: 'The most tokens in one step. By default 512' },
  load_mode: {
    kind: oneOf('auto', 'none', 'mmap', 'mlock', 'mmap+mlock', 'dio'),
    default: 'auto',
    doc: 'How the weights are read: copied, mapped, locked in memory, or by direct I/O'
  },
  flash_attn: {
    kind: onOffAuto,
    default: 'auto',
    doc: "`'auto'` is on, except for BitNet models"
  },
  cache_type_k: { kind: cacheType, default: 'f16', doc: 'Checked against the backend' },
  cache_type_v: { kind: cacheType, default: 'f16', doc: 'A quantized type needs flash attention' },
  speculative: {
    kind: speculative,
    doc: "How to [guess tokens ahead](speculation.md). By default `'draft'` with `files.draftModel`, else `'ngram'` on the CPU and `'off'` on a GPU"
  },
  lora: {
    kind: adapters,
    doc: '[LoRA adapters](finetuning.md#adapters), each at scale 1 by default'
  },
  n_discarded: {
    kind: integer(0),
    default: 0,
    doc: 'Above 0, a full context [slides](conversations.md#a-full-context) by at least this many tokens'
  },
  system_prompt: { kind: text, doc: 'For prompts that do not begin with a system message' },
  chat_template: {
    kind: source,
    doc: "In place of the model's own: Jinja source, the path of a file of it, or `'chatml'`"
  },
  reasoning_tags: {
    kind: reasoningTags,
    doc: "The model's tags, where they are [not found](templates.md#finding-the-reasoning). `false`: it has none"
  },
  tools: { kind: boolean, default: true, doc: '`false` refuses prompts that have tools' },
  tools_compact: {
    kind: boolean,
    default: false,
    doc: 'Once a tool chain ends in an answer, its conversation drops the tools and round trips'
  },
  verbosity: {
    kind: integer(0, 3),
    default: 0,
    doc: "How much of llama.cpp's log the logger gets: 0 errors, 1 warnings, 2 info, 3 debug"
  }
} satisfies Table

export const CONFIG = { ...LOADING, ...GENERATION }

/** Settings for a model, and defaults for its runs. docs/options.md describes each. */
export type Config = InputOf<typeof CONFIG>
export type LoadingValues = ValuesOf<typeof LOADING>
