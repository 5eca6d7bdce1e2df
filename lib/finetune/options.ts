// The options of `finetune`, with the names and defaults of @qvac/llm-llamacpp.
import { invalid } from '../core/errors'
import { isObject } from '../core/json'
import { source } from '../options/generation-kinds'
import { boolean, integer, type Kind, number, oneOf, path, wordOf } from '../options/kinds'
import { allUsed, defaultsOf, type InputOf, readOptions, type Table } from '../options/table'
import type { TrainingOptions } from '../protocol/training'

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
  /** A file of chats, as JSON Lines or a JSON array, or of plain text. */
  trainDatasetDir: { kind: path },
  /** The folder for `trained-lora-adapter.gguf`, or a path that ends in `.gguf`. */
  outputParametersDir: { kind: path },
  /** The validation data; by default none. A split holds out 5% by default. */
  validation: { kind: validation },
  /** Passes over the data. */
  numberOfEpochs: { kind: integer(1, 100_000), default: 1 },
  /** The most tokens in an example. Unless it is set, it grows to fit chats of up to 512. */
  contextLength: { kind: integer(4, 32_768), default: 128 },
  /** A step learns from `batchSize / contextLength` examples. By default, from one. */
  batchSize: { kind: integer(1) },
  /** Has no effect: examples are evaluated one at a time. */
  microBatchSize: { kind: integer(1) },
  /** Learn only the assistant's replies. */
  assistantLossOnly: { kind: boolean, default: false },
  /** A chat template to use instead of the loaded model's. */
  chatTemplatePath: { kind: source },
  /** The weights to adapt. `'all'` is all seven matrices of each layer. */
  loraModules: { kind: modules, default: ATTENTION },
  /** The rank of the adapter's matrices. */
  loraRank: { kind: integer(1, 512), default: 8 },
  /** The adapter is scaled by alpha / rank. */
  loraAlpha: { kind: number(1e-3, 1e4), default: 16 },
  /** The standard deviation of the adapter's initial weights. */
  loraInitStd: { kind: number(1e-6, 1), default: 0.02 },
  /** The seed for the initial weights and the order of examples. 0 picks a random seed. */
  loraSeed: { kind: integer(0), default: 42 },
  /** AdamW's peak learning rate. */
  learningRate: { kind: number(1e-9, 1), default: 1e-4 },
  /** How the learning rate decays. */
  lrScheduler: { kind: oneOf('constant', 'cosine', 'linear'), default: 'cosine' },
  /** The learning rate at the end of the decay. */
  lrMin: { kind: number(0, 1), default: 0 },
  /** The share of steps over which the learning rate warms up. */
  warmupRatio: { kind: number(0, 1) },
  /** The number of warm-up steps, instead of `warmupRatio`. By default 0. */
  warmupSteps: { kind: integer(0) },
  /** `true` makes `warmupRatio` 0.1 by default; `false` ignores it. */
  warmupRatioSet: { kind: boolean },
  /** `false` ignores `warmupSteps`. */
  warmupStepsSet: { kind: boolean },
  /** AdamW's weight decay. */
  weightDecay: { kind: number(0, 1), default: 0.01 },
  /** The folder for `checkpoint.gguf`. */
  checkpointSaveDir: { kind: path, default: './checkpoints' },
  /** Steps between checkpoints. 0 saves one only at a pause. Without it, one is saved beside the output every two minutes. */
  checkpointSaveSteps: { kind: integer(0) }
} satisfies Table

const AUTOSAVE_SECONDS = 120

export type FinetuneOptions = InputOf<typeof FINETUNE> & {
  trainDatasetDir: string
  outputParametersDir: string
}

export interface FinetunePlan {
  trainPath: string
  /** Empty without such a file. */
  validationPath: string
  options: TrainingOptions
}

export function planFinetune(input: unknown): FinetunePlan {
  const given = readOptions(FINETUNE, input, "finetune's options")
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
  } = { ...defaultsOf(FINETUNE), ...given }
  if (trainPath === undefined) throw invalid(path.expects, 'trainDatasetDir', trainPath)
  if (output === undefined) throw invalid(path.expects, 'outputParametersDir', output)
  const steps = warmupStepsSet === false ? undefined : rest.warmupSteps
  const ratio = warmupRatioSet === false ? 0 : (rest.warmupRatio ?? (warmupRatioSet ? 0.1 : 0))
  // The options that affect the result. A checkpoint stores them, and resumes only if they match.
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
    trainPath,
    validationPath: validation.path,
    options: {
      validation_share: validationFraction,
      adapter_path: /\.gguf$/i.test(output) ? output : `${output}/trained-lora-adapter.gguf`,
      checkpoint_path: `${checkpointSaveDir}/checkpoint.gguf`,
      checkpoint_steps: checkpointSteps,
      autosave_seconds: given.checkpointSaveSteps === undefined ? AUTOSAVE_SECONDS : undefined,
      chat_template: chatTemplate,
      epochs: numberOfEpochs,
      context: contextLength,
      fits_chats: given.contextLength === undefined,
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
