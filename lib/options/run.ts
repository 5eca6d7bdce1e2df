import { invalid, LlmError, show } from '../core/errors'
import { isObject } from '../core/json'
import { checkLimit } from '../core/limits'
import type { ModelInfo, Signal } from '../core/types'
import type { RunInput } from '../protocol/commands'
import { GENERATION, type GenerationParams } from './generation'
import { boolean, path, signal } from './kinds'
import type { ModelSettings } from './model'
import { resolveParams } from './native-params'
import { type Prompt, readPrompt } from './prompt'
import { nested, readOptions, type Table, type ValuesOf } from './table'

export interface RunOptions {
  /** For this run alone. */
  generationParams?: GenerationParams | undefined
  /** Cancels the run. */
  signal?: Signal | undefined
  /** A file path under which the model keeps the conversation. Pass only the new messages. */
  cacheKey?: string | undefined
  /** Write the conversation to `cacheKey` before the response ends. */
  saveCacheToDisk?: boolean | undefined
  /** Evaluate the prompt, and generate nothing. */
  prefill?: boolean | undefined
  /** Fail with `RUN_BUSY` rather than wait for other runs. */
  rejectWhenBusy?: boolean | undefined
}

/** Those that change the prompt. */
export type PromptOptions = Pick<RunOptions, 'generationParams' | 'cacheKey' | 'prefill'>

export type BatchItem = Prompt | { id?: string; prompt: Prompt; runOptions?: RunOptions }

const RUN = {
  generationParams: { kind: nested(GENERATION) },
  signal: { kind: signal },
  cacheKey: { kind: path },
  saveCacheToDisk: { kind: boolean },
  prefill: { kind: boolean },
  rejectWhenBusy: { kind: boolean }
} satisfies Table

type RunValues = ValuesOf<typeof RUN>

/** A model's settings, and what its load resolved. Runs are checked before it is loaded too. */
export interface Model extends ModelSettings {
  info: ModelInfo | null
  templateNames: string[] | undefined
}

/** A run that has passed every check that JavaScript can make. */
export interface RunPlan {
  input: RunInput
  signals: Signal[]
  rejectWhenBusy: boolean
  warnings: string[]
}

function plan(model: Model, prompt: unknown, shared: RunValues, own: RunValues): RunPlan {
  const { cacheKey, saveCacheToDisk, prefill, rejectWhenBusy } = { ...shared, ...own }
  if (saveCacheToDisk && !cacheKey) throw invalid('a path to save to', 'cacheKey', cacheKey)

  const { warnings: toolWarnings, ...chat } = readPrompt(prompt)
  if (chat.tools.length > 0 && !model.loading.tools) {
    throw new LlmError('INVALID_ARGUMENT', 'The prompt has tools, but config.tools is false.')
  }
  if (chat.messages.length === 0 && !cacheKey && !prefill) {
    throw invalid('at least one message', 'the prompt', prompt)
  }
  const { params, warnings } = resolveParams(
    [model.info?.sampling, model.generation, shared.generationParams, own.generationParams],
    { canReason: model.info?.reasoning !== null, names: model.templateNames }
  )
  return {
    input: {
      chat,
      params,
      cache_key: cacheKey ?? '',
      saves: saveCacheToDisk ?? false,
      prefill_only: prefill ?? false
    },
    signals: [shared.signal, own.signal].filter((each) => each !== undefined),
    rejectWhenBusy: rejectWhenBusy ?? model.rejectWhenBusy,
    warnings: [...toolWarnings, ...warnings]
  }
}

function readRunOptions(input: unknown): RunValues {
  const misplaced = Object.keys(GENERATION).find((key) => isObject(input) && key in input)
  if (misplaced === undefined) return readOptions(RUN, input, "run's options")
  throw new LlmError(
    'INVALID_ARGUMENT',
    `Expected ${misplaced} inside generationParams, not beside it.`
  )
}

export function planRun(model: Model, prompt: unknown, options: unknown): RunPlan {
  return plan(model, prompt, readRunOptions(options), {})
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
    plans.set(id, plan(model, prompt, shared, readRunOptions(runOptions)))
  }
  return plans
}
