// The options of `finetune`, with the names and defaults of @qvac/llm-llamacpp.
import { invalid } from '../core/errors'
import { isObject } from '../core/json'
import type { FinetuneCommand } from '../native/protocol'
import { source } from '../options/generation-kinds'
import { boolean, integer, type Kind, number, oneOf, path, wordOf } from '../options/kinds'
import { defaultsOf, type InputOf, readOptions, type Table } from '../options/table'

const ATTENTION = ['attn_q', 'attn_k', 'attn_v', 'attn_o']
const LAYER = [...ATTENTION, 'ffn_gate', 'ffn_up', 'ffn_down']

const modules: Kind<string | readonly string[], string[]> = {
  expects: `'all', or some of ${[...LAYER, 'output'].join(', ')}`,
  parse(value) {
    const words = typeof value === 'string' ? value.split(/[\s,]+/).filter(Boolean) : value
    if (!Array.isArray(words) || words.length === 0) return undefined
    const names = Array.from(words, (each) => wordOf(each)?.replace('attn_output', 'attn_o') ?? '')
    const chosen = new Set(names.flatMap((name) => (name === 'all' ? LAYER : name)))
    const known = [...LAYER, 'output'].filter((name) => chosen.has(name))
    return known.length === chosen.size ? known : undefined
  }
}

type Validation =
  { type: 'none' } | { type: 'split'; fraction?: number } | { type: 'dataset'; path: string }

const validation: Kind<Validation | 'none' | 'split', { fraction: number; path: string }> = {
  expects: "{ type: 'none' }, { type: 'split', fraction? } or { type: 'dataset', path }",
  parse(value, name) {
    const table = {
      type: { kind: oneOf('none', 'split', 'dataset') },
      fraction: { kind: number(1e-6, 0.99) },
      path: { kind: path }
    }
    const given = readOptions(table, isObject(value) ? value : { type: value }, name)
    if (given.type === 'none') return { fraction: 0, path: '' }
    if (given.type === 'split') return { fraction: given.fraction ?? 0.05, path: '' }
    return given.type && given.path ? { fraction: 0, path: given.path } : undefined
  }
}

export const FINETUNE = {
  trainDatasetDir: { kind: path, doc: 'A file of chats as JSON Lines, or of plain text' },
  outputParametersDir: {
    kind: path,
    doc: 'The folder for `trained-lora-adapter.gguf`, or a path that ends in `.gguf`'
  },
  validation: { kind: validation, doc: 'By default none. A split holds out 5% unless told' },
  numberOfEpochs: { kind: integer(1, 100_000), default: 1, doc: 'Passes over the data' },
  contextLength: { kind: integer(4, 32_768), default: 128, doc: 'The most tokens in an example' },
  batchSize: {
    kind: integer(1),
    doc: 'A step learns from `batchSize / contextLength` examples. By default, from one'
  },
  microBatchSize: { kind: integer(1), doc: 'Has no effect: examples are evaluated one at a time' },
  assistantLossOnly: { kind: boolean, default: false, doc: "Learn only the assistant's replies" },
  chatTemplatePath: { kind: source, doc: "In place of the loaded model's template" },
  loraModules: { kind: modules, default: ATTENTION, doc: "`'all'` is the seven of each layer" },
  loraRank: { kind: integer(1, 512), default: 8, doc: 'The width of the adapter' },
  loraAlpha: { kind: number(1e-3, 1e4), default: 16, doc: 'The adapter is scaled by alpha / rank' },
  loraInitStd: { kind: number(1e-6, 1), default: 0.02, doc: 'Of the first random weights' },
  loraSeed: {
    kind: integer(0),
    default: 42,
    doc: 'For those, and the order of examples. 0 is any'
  },
  learningRate: { kind: number(1e-9, 1), default: 1e-4, doc: "AdamW's, at its highest" },
  lrScheduler: {
    kind: oneOf('constant', 'cosine', 'linear'),
    default: 'cosine',
    doc: 'How it falls'
  },
  lrMin: { kind: number(0, 1), default: 0, doc: 'To what' },
  warmupRatio: { kind: number(0, 1), doc: 'The share of steps over which it first rises' },
  warmupSteps: { kind: integer(0), doc: 'Or their number. By default none' },
  warmupRatioSet: {
    kind: boolean,
    doc: '`true` makes `warmupRatio` 0.1 by default; `false` ignores it'
  },
  warmupStepsSet: { kind: boolean, doc: '`false` ignores `warmupSteps`' },
  weightDecay: { kind: number(0, 1), default: 0.01, doc: "AdamW's" },
  checkpointSaveDir: { kind: path, default: './checkpoints', doc: 'For `checkpoint.gguf`' },
  checkpointSaveSteps: {
    kind: integer(0),
    default: 0,
    doc: 'How often to save. 0 is only at a pause'
  }
} satisfies Table

export type FinetuneOptions = InputOf<typeof FINETUNE> & {
  trainDatasetDir: string
  outputParametersDir: string
}

export function planFinetune(input: unknown): FinetuneCommand {
  const {
    trainDatasetDir: trainPath,
    outputParametersDir: output,
    validation = { fraction: 0, path: '' },
    batchSize = 1,
    microBatchSize: _,
    chatTemplatePath: chatTemplate = '',
    checkpointSaveDir,
    checkpointSaveSteps: checkpointSteps = 0,
    warmupRatioSet,
    warmupStepsSet,
    ...rest
  } = { ...defaultsOf(FINETUNE), ...readOptions(FINETUNE, input, "finetune's options") }
  if (trainPath === undefined) throw invalid(path.expects, 'trainDatasetDir', trainPath)
  if (output === undefined) throw invalid(path.expects, 'outputParametersDir', output)
  const steps = warmupStepsSet === false ? undefined : rest.warmupSteps
  const ratio = warmupRatioSet === false ? 0 : (rest.warmupRatio ?? (warmupRatioSet ? 0.1 : 0))
  return {
    type: 'finetune',
    trainPath,
    validationPath: validation.path,
    adapterPath: /\.gguf$/i.test(output) ? output : `${output}/trained-lora-adapter.gguf`,
    checkpointPath: `${checkpointSaveDir}/checkpoint.gguf`,
    checkpointSteps,
    chatTemplate,
    recipe: {
      ...rest,
      loraModules: rest.loraModules?.map((name) => (name === 'attn_o' ? 'attn_output' : name)),
      validationFraction: validation.fraction,
      examplesPerStep: Math.max(1, Math.floor(batchSize / Number(rest.contextLength))),
      warmupSteps: steps ?? 0,
      warmupRatio: steps === undefined ? ratio : 0
    }
  }
}
