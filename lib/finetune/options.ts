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
  /**
   * The file of training data, despite the option's name. The file holds plain text, or chats as
   * JSON Lines or a JSON array.
   */
  trainDatasetDir: { kind: path },
  /**
   * Where the adapter is written. Give a path that ends in `.gguf`, or a folder for
   * `trained-lora-adapter.gguf`.
   */
  outputParametersDir: { kind: path },
  /**
   * The data to validate on. By default there is none. `'split'` holds out a `fraction` of the
   * training data, which is 5% by default, and `'dataset'` reads another file.
   */
  validation: { kind: validation },
  /** How many passes are made over the training data. */
  numberOfEpochs: { kind: integer(1, 100_000), default: 1 },
  /**
   * The most tokens in one example. If you do not set this option, the length grows to fit chats of
   * up to 512 tokens.
   */
  contextLength: { kind: integer(4, 32_768), default: 128 },
  /**
   * The tokens for each update of the adapter. An update learns from `batchSize / contextLength`
   * examples, and by default from one example.
   */
  batchSize: { kind: integer(1) },
  /** This option has no effect, because examples are evaluated one at a time. */
  microBatchSize: { kind: integer(1) },
  /** Learns only from the assistant's replies, and not from the other messages. */
  assistantLossOnly: { kind: boolean, default: false },
  /** A chat template to use instead of the loaded model's. */
  chatTemplatePath: { kind: source },
  /**
   * The weight matrices that the adapter changes. `'all'` means all seven matrices of each layer.
   */
  loraModules: { kind: modules, default: ATTENTION },
  /** The rank of the adapter's matrices. */
  loraRank: { kind: integer(1, 512), default: 8 },
  /** Sets the adapter's strength. The adapter is scaled by `loraAlpha / loraRank`. */
  loraAlpha: { kind: number(1e-3, 1e4), default: 16 },
  /** The standard deviation of the adapter's initial weights. */
  loraInitStd: { kind: number(1e-6, 1), default: 0.02 },
  /** The seed for the initial weights and the order of examples. 0 picks a random seed. */
  loraSeed: { kind: integer(0), default: 42 },
  /** The peak learning rate of the AdamW optimiser. */
  learningRate: { kind: number(1e-9, 1), default: 1e-4 },
  /** How the learning rate decays. */
  lrScheduler: { kind: oneOf('constant', 'cosine', 'linear'), default: 'cosine' },
  /** The learning rate at the end of the decay. */
  lrMin: { kind: number(0, 1), default: 0 },
  /** The share of the training steps over which the learning rate warms up. */
  warmupRatio: { kind: number(0, 1) },
  /**
   * The number of steps over which the learning rate warms up. It takes the place of `warmupRatio`.
   * By default there is no warm-up.
   */
  warmupSteps: { kind: integer(0) },
  /** With `true`, `warmupRatio` is 0.1 by default. With `false`, `warmupRatio` is ignored. */
  warmupRatioSet: { kind: boolean },
  /** With `false`, `warmupSteps` is ignored. */
  warmupStepsSet: { kind: boolean },
  /** The weight decay of the AdamW optimiser. */
  weightDecay: { kind: number(0, 1), default: 0.01 },
  /** The folder in which `checkpoint.gguf` is written. */
  checkpointSaveDir: { kind: path, default: './checkpoints' },
  /**
   * The number of steps between checkpoints. With 0, a checkpoint is saved only at a pause. Without
   * this option, a checkpoint is saved beside the output every two minutes.
   */
  checkpointSaveSteps: { kind: integer(0) }
} satisfies Table

const AUTOSAVE_SECONDS = 120

/**
 * The options of `finetune`. `trainDatasetDir` and `outputParametersDir` are required. The page of
 * options lists [every key](docs/options.md#finetune) with its values and its default.
 *
 * @category Finetuning
 */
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
