// The options of `finetune`, with the names and defaults of @qvac/llm-llamacpp.
import { invalid } from '../core/errors'
import { isObject } from '../core/json'
import { source } from '../options/generation-kinds'
import { boolean, integer, type Kind, number, oneOf, path, wordOf } from '../options/kinds'
import { allUsed, defaultsOf, type InputOf, readOptions, type Table } from '../options/table'
import type { FinetuneCommand } from '../protocol/commands'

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
  /** A file of chats as JSON Lines, or of plain text. */
  trainDatasetDir: { kind: path },
  /** The folder for `trained-lora-adapter.gguf`, or a path that ends in `.gguf`. */
  outputParametersDir: { kind: path },
  /** By default none. A split holds out 5% unless told. */
  validation: { kind: validation },
  /** Passes over the data. */
  numberOfEpochs: { kind: integer(1, 100_000), default: 1 },
  /** The most tokens in an example. */
  contextLength: { kind: integer(4, 32_768), default: 128 },
  /** A step learns from `batchSize / contextLength` examples. By default, from one. */
  batchSize: { kind: integer(1) },
  /** Has no effect: examples are evaluated one at a time. */
  microBatchSize: { kind: integer(1) },
  /** Learn only the assistant's replies. */
  assistantLossOnly: { kind: boolean, default: false },
  /** In place of the loaded model's template. */
  chatTemplatePath: { kind: source },
  /** `'all'` is the seven of each layer. */
  loraModules: { kind: modules, default: ATTENTION },
  /** The width of the adapter. */
  loraRank: { kind: integer(1, 512), default: 8 },
  /** The adapter is scaled by alpha / rank. */
  loraAlpha: { kind: number(1e-3, 1e4), default: 16 },
  /** Of the first random weights. */
  loraInitStd: { kind: number(1e-6, 1), default: 0.02 },
  /** For those, and the order of examples. 0 is any. */
  loraSeed: { kind: integer(0), default: 42 },
  /** AdamW's, at its highest. */
  learningRate: { kind: number(1e-9, 1), default: 1e-4 },
  /** How it falls. */
  lrScheduler: { kind: oneOf('constant', 'cosine', 'linear'), default: 'cosine' },
  /** To what. */
  lrMin: { kind: number(0, 1), default: 0 },
  /** The share of steps over which it first rises. */
  warmupRatio: { kind: number(0, 1) },
  /** Or their number. By default none. */
  warmupSteps: { kind: integer(0) },
  /** `true` makes `warmupRatio` 0.1 by default; `false` ignores it. */
  warmupRatioSet: { kind: boolean },
  /** `false` ignores `warmupSteps`. */
  warmupStepsSet: { kind: boolean },
  /** AdamW's. */
  weightDecay: { kind: number(0, 1), default: 0.01 },
  /** For `checkpoint.gguf`. */
  checkpointSaveDir: { kind: path, default: './checkpoints' },
  /** How often to save. 0 is only at a pause. */
  checkpointSaveSteps: { kind: integer(0), default: 0 }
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
  // What shapes the adapter. A checkpoint holds a copy, and resumes only under the same.
  const recipe = {
    ...rest,
    loraModules: rest.loraModules.map((name) => (name === 'attn_o' ? 'attn_output' : name)),
    validationFraction: validation.fraction,
    examplesPerStep: Math.max(1, Math.floor(batchSize / rest.contextLength)),
    warmupSteps: steps ?? 0,
    warmupRatio: steps === undefined ? ratio : 0
  }
  const { loraModules, loraRank, loraAlpha, loraInitStd, loraSeed, ...notLora } = recipe
  const { learningRate, lrMin, lrScheduler, warmupRatio, warmupSteps, weightDecay, ...data } =
    notLora
  const {
    numberOfEpochs,
    contextLength,
    examplesPerStep,
    assistantLossOnly,
    validationFraction,
    ...unused
  } = data
  allUsed(unused)
  return {
    type: 'finetune',
    options: {
      train_path: trainPath,
      validation_path: validation.path,
      validation_share: validationFraction,
      adapter_path: /\.gguf$/i.test(output) ? output : `${output}/trained-lora-adapter.gguf`,
      checkpoint_path: `${checkpointSaveDir}/checkpoint.gguf`,
      checkpoint_steps: checkpointSteps,
      chat_template: chatTemplate,
      epochs: numberOfEpochs,
      context: contextLength,
      batch: examplesPerStep,
      assistant_only: assistantLossOnly,
      modules: loraModules,
      rank: loraRank,
      alpha: loraAlpha,
      init_deviation: loraInitStd,
      seed: loraSeed,
      learning_rate: learningRate,
      final_rate: lrMin,
      decay: lrScheduler,
      warmup_share: warmupRatio,
      warmup_steps: warmupSteps,
      weight_decay: weightDecay,
      identity: JSON.stringify(recipe)
    }
  }
}
