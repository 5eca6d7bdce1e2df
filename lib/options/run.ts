import type { LoopId } from '../conversations/turns'
import { invalid, LlmError, show } from '../core/errors'
import { isObject } from '../core/json'
import { checkLimit } from '../core/limits'
import type { ModelInfo, Signal } from '../core/types'
import type { RunInput } from '../protocol/commands'
import { GENERATION, type GenerationParams } from './generation'
import { boolean, type Kind, path, signal, text, wordOf } from './kinds'
import type { ModelSettings } from './model'
import { resolveParams } from './native-params'
import { type Prompt, readPrompt } from './prompt'
import { nested, readOptions, type Table, type ValuesOf } from './table'
import { isTokenList, readTokens } from './tokens'

/** @internal A run's place in a tool loop. */
export interface Step {
  isFirst: boolean
  isLast: boolean
  /** Of `max_seconds`, by the loop's earlier steps and its tools. */
  secondsSpent?: number | undefined
  /** Set by `act`: the id of its hold on the conversation, or 0 if it has none. */
  loop?: LoopId | undefined
}

/** What goes into a conversation's file after a run. */
export type Saving = 'nothing' | 'messages' | 'everything'

/**
 * The options of `run`.
 *
 * @category Prompts and runs
 */
export interface RunOptions {
  /**
   * The reasoning budget, the sampling and other settings for this call. They override the defaults
   * in the model's `config`.
   */
  generationParams?: GenerationParams | undefined
  /** Cancels the call when the signal is aborted. */
  signal?: Signal | undefined
  /**
   * A file path that names a [conversation](docs/conversations.md#conversations). The model keeps
   * the conversation's messages, so pass only the new ones.
   */
  cacheKey?: string | undefined
  /**
   * Writes the conversation to the file at `cacheKey` before the response ends. `'messages'` saves
   * the messages without the KV cache.
   */
  saveCacheToDisk?: boolean | 'messages' | undefined
  /**
   * Any string, such as a user's id, that [keeps users
   * apart](docs/conversations.md#keeping-users-apart). Runs share cached prompts and learnt n-grams
   * only within one scope.
   */
  cacheScope?: string | undefined
  /** With `false`, this run neither reads nor writes the files in `config.promptCacheDir`. */
  promptCache?: boolean | undefined
  /** Continues the last assistant message, instead of writing a new one. */
  continueReply?: boolean | undefined
  /**
   * Evaluates the prompt and generates nothing, so that a later run with the same beginning starts
   * sooner.
   */
  prefill?: boolean | undefined
  /** Fails with `RUN_BUSY` if the run would have to wait for other runs. */
  rejectWhenBusy?: boolean | undefined
  /** @internal Set by `act`, and by the AI SDK's provider. */
  step?: Step
}

/** A run's options, from which the type of its `json_schema` is inferred. */
export type RunOptionsWith<Schema> = RunOptions & {
  generationParams?: { json_schema?: Schema } | undefined
}

/**
 * The options of `countTokens` and `renderPrompt`. They are the options of `run` that change the
 * prompt.
 *
 * @category Prompts and runs
 * @interface
 */
export type PromptOptions = Pick<
  RunOptions,
  'generationParams' | 'cacheKey' | 'prefill' | 'continueReply'
>

/**
 * The options of `complete`.
 *
 * @category Prompts and runs
 */
export interface CompleteOptions
  extends Pick<RunOptions, 'generationParams' | 'signal' | 'rejectWhenBusy' | 'cacheScope'> {
  /** The text that follows the gap. With a suffix, a code model fills in the middle. */
  suffix?: string | undefined
  /**
   * Treats the names of control tokens in the text as those tokens. By default they are ordinary
   * text. Either way, a stop string that names a control token ends the reply at that token.
   */
  special?: boolean | undefined
  /** Reports each token of the given text, with its log probability, as a `prompt-token` event. */
  scorePrompt?: boolean | undefined
}

/**
 * One prompt of a [batch](docs/api.md#batches). The `id` labels the prompt's output, and by default
 * is the prompt's index as a string. The `runOptions` override the options of the whole batch.
 *
 * @category Prompts and runs
 */
export type BatchItem = Prompt | { id?: string; prompt: Prompt; runOptions?: RunOptions }

const saving: Kind<boolean | 'messages', Saving> = {
  expects: "true, false or 'messages'",
  parse(value, name) {
    const isOn = boolean.parse(value, name)
    if (isOn !== undefined) return isOn ? 'everything' : 'nothing'
    return wordOf(value) === 'messages' ? 'messages' : undefined
  }
}

/** Of a `saveCacheToDisk` that a run has accepted. */
export const savingOf = (value: unknown): Saving =>
  saving.parse(value, 'saveCacheToDisk') ?? 'nothing'

export const RUN = {
  generationParams: { kind: nested(GENERATION) },
  signal: { kind: signal },
  cacheKey: { kind: path },
  cacheScope: { kind: text },
  promptCache: { kind: boolean },
  saveCacheToDisk: { kind: saving },
  continueReply: { kind: boolean },
  prefill: { kind: boolean },
  rejectWhenBusy: { kind: boolean }
} satisfies Table

const COMPLETE = {
  generationParams: RUN.generationParams,
  signal: RUN.signal,
  rejectWhenBusy: RUN.rejectWhenBusy,
  cacheScope: RUN.cacheScope,
  suffix: { kind: text },
  special: { kind: boolean },
  scorePrompt: { kind: boolean }
} satisfies Table

/** A completion has no template, and so neither reasoning nor tools. */
const NEEDS_TEMPLATE = /reasoning|thinking|tool|chat_template|show_schema/

type RunValues = ValuesOf<typeof RUN> & { step?: Step | undefined }

/** A model's settings, and what its load resolved. Runs are checked before it is loaded too. */
export interface Model extends ModelSettings {
  info: ModelInfo | null
  templateNames: string[] | undefined
  tokensPerSecond: number
}

/** A run that has passed every check that JavaScript can make. */
export interface RunPlan {
  /** Without the history of any conversation. */
  input: RunInput
  /** Empty if there is none. */
  cacheKey: string
  saving: Saving
  loop: LoopId | undefined
  signals: Signal[]
  rejectWhenBusy: boolean
  warnings: string[]
  /** What finished values are checked against: JSON Schemas, or Standard Schemas. */
  answerSchema: unknown
  toolSchemas: Map<string, unknown>
}

/** `own` are the options of one prompt in a batch. */
export function planOf(
  model: Model,
  prompt: unknown,
  shared: RunValues,
  own: RunValues = {}
): RunPlan {
  const {
    cacheKey,
    cacheScope = '',
    promptCache = true,
    saveCacheToDisk = 'nothing',
    prefill,
    continueReply,
    rejectWhenBusy
  } = { ...shared, ...own }
  if (saveCacheToDisk !== 'nothing' && !cacheKey)
    throw invalid('a path to save to', 'cacheKey', cacheKey)

  const { warnings: toolWarnings, toolSchemas, ...chat } = readPrompt(prompt)
  if (chat.tools.length > 0 && !model.loading.tools) {
    throw new LlmError('INVALID_ARGUMENT', 'The prompt has tools, but config.tools is false.')
  }
  if (chat.messages.length === 0 && !cacheKey && !prefill) {
    throw invalid('at least one message', 'the prompt', prompt)
  }
  const { params, warnings, answerSchema } = resolveParams(
    [model.info?.sampling, model.generation, shared.generationParams, own.generationParams],
    {
      canReason: model.info?.reasoning !== null,
      names: model.templateNames,
      tokensPerSecond: model.tokensPerSecond,
      context: model.info?.contextPerRun
    },
    shared.step
  )
  const loop = shared.step?.loop
  return {
    cacheKey: cacheKey ?? '',
    saving: saveCacheToDisk,
    loop,
    input: {
      chat,
      params,
      turn: undefined,
      cache_scope: cacheScope,
      uses_prompt_cache: promptCache,
      shortens_results: loop !== undefined || cacheKey !== undefined,
      continues_reply: continueReply ?? false,
      raw: undefined,
      prefill_only: prefill ?? false
    },
    signals: [shared.signal, own.signal].filter((each) => each !== undefined),
    rejectWhenBusy: rejectWhenBusy ?? model.rejectWhenBusy,
    answerSchema,
    toolSchemas,
    warnings: [...toolWarnings, ...warnings]
  }
}

function checkNothingMisplaced(input: unknown): void {
  const misplaced = Object.keys(GENERATION).find((key) => isObject(input) && key in input)
  if (misplaced === undefined) return
  throw new LlmError(
    'INVALID_ARGUMENT',
    `Expected ${misplaced} inside generationParams, not beside it.`
  )
}

/** For a method whose options are not those of `run`. */
export function readOwnOptions<T extends Table>(
  table: T,
  input: unknown,
  name: string
): ValuesOf<T> {
  checkNothingMisplaced(input)
  return readOptions(table, input, name)
}

function readRunOptions(input: unknown): RunValues {
  checkNothingMisplaced(input)
  // It is no key of the table, as errors list those.
  const { step, ...rest } = Object(input)
  if (!isObject(step)) return readOptions(RUN, input, "run's options")
  const loop = typeof step.loop === 'number' ? step.loop : undefined
  const secondsSpent = Number(step.secondsSpent) || 0
  const place = { isFirst: step.isFirst === true, isLast: step.isLast === true, secondsSpent, loop }
  return { ...readOptions(RUN, rest, "act's options"), step: place }
}

export function planCompletion(model: Model, given: unknown, options: unknown): RunPlan {
  const tokens = isTokenList(given) ? readTokens(given) : undefined
  const start = tokens ? '' : text.parse(given, 'the text')
  if (start === undefined) throw invalid('a string or a list of token ids', 'the text', given)
  const values = readOwnOptions(COMPLETE, options, "complete's options")
  const { suffix, special = false, scorePrompt = false, generationParams = {} } = values
  if (scorePrompt && suffix !== undefined) {
    throw new LlmError('INVALID_ARGUMENT', 'A text with a suffix cannot be scored. Leave one out.')
  }
  const { params, warnings, answerSchema } = resolveParams(
    [model.info?.sampling, model.generation, generationParams, { tool_choice: 'none' }],
    { canReason: true }
  )
  const unused = Object.keys(generationParams).filter((key) => NEEDS_TEMPLATE.test(key))
  return {
    cacheKey: '',
    saving: 'nothing',
    loop: undefined,
    input: {
      chat: { messages: [], tools: [] },
      params,
      turn: undefined,
      cache_scope: values.cacheScope ?? '',
      uses_prompt_cache: false,
      shortens_results: false,
      prefill_only: false,
      continues_reply: false,
      raw: { text: start, tokens, suffix, special, is_scored: scorePrompt }
    },
    signals: values.signal ? [values.signal] : [],
    rejectWhenBusy: values.rejectWhenBusy ?? model.rejectWhenBusy,
    answerSchema,
    toolSchemas: new Map(),
    warnings: [...warnings, ...unused.map((key) => `${key} does nothing without a chat template.`)]
  }
}

export function planRun(model: Model, prompt: unknown, options: unknown): RunPlan {
  return planOf(model, prompt, readRunOptions(options))
}

/** A prompt's own items are messages and tools, so anything else in a list makes it a batch. */
export function isBatch(input: unknown): input is unknown[] {
  if (!Array.isArray(input)) return false
  const [first] = input
  return typeof first === 'string' || Array.isArray(first) || (isObject(first) && 'prompt' in first)
}

/** The plans by id, in input order. */
export function planBatch(model: Model, items: unknown[], options: unknown): Map<string, RunPlan> {
  checkLimit('queueLength', items.length, 'prompts in a batch')
  const shared = readRunOptions(options)
  const plans = new Map<string, RunPlan>()
  for (const [index, item] of items.entries()) {
    const { id = String(index), prompt, runOptions } = isObject(item) ? item : { prompt: item }
    if (typeof id !== 'string') throw invalid('a string', `the id of prompt ${index}`, id)
    if (plans.has(id))
      throw new LlmError('INVALID_ARGUMENT', `Two prompts have the id ${show(id)}.`)
    plans.set(id, planOf(model, prompt, shared, readRunOptions(runOptions)))
  }
  return plans
}
