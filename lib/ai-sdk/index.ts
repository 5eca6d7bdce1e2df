/**
 * Lets Vercel's AI SDK use a local model. See [the AI SDK](docs/ai-sdk.md).
 *
 * @module ai-sdk
 */

import { invalid } from '../core/errors'
import { budget, EFFORTS } from '../options/budget'
import type { LoadOptions } from '../options/model'
import type { Prompt } from '../options/prompt'
import type { RunOptions } from '../options/run'
import { readOptions } from '../options/table'
import type { Response } from '../response/response'
import { untilAborted } from './abort'
import { contentOf, partsOf, summaryOf } from './reply'
import { type Budgets, paramsOf, promptOf, warningsOf } from './request'
import type { CallOptions, LanguageModel, StreamPart, Warning } from './sdk'

export { type EmbedderModel, embeddingModel, rerankingModel } from './embedding'
export type { Budgets }

/**
 * The part of a `ChatModel` that the provider uses. An `Llm`, a worklet's client and a scripted
 * model all fit.
 */
export interface Model {
  /** Loads the model, unless it is loaded already. */
  load(options?: LoadOptions): Promise<void>
  /** Generates a reply to a prompt. */
  run(prompt: Prompt, options?: RunOptions): Promise<Response>
}

/** The settings of {@link thinkcap}. */
export interface Settings {
  /** The id that the SDK reports for the model. The default is `'local'`. */
  modelId?: string
  /**
   * A `reasoning_budget` for any of the SDK's reasoning levels. A level that is left out uses the
   * [effort](docs/reasoning.md#effort) of the same name.
   */
  budgets?: Partial<Budgets>
}

/** The SDK runs a tool loop of its own, so its runs get the defaults of `act`: several calls at once. */
const SDK_STEP = { isFirst: true, isLast: false }

function checkBudgets(budgets: unknown): void {
  const levels = EFFORTS.map((level) => [level, { kind: budget }])
  readOptions(Object.fromEntries(levels), budgets, 'budgets')
}

/**
 * Wraps a model as a language model of the AI SDK, for `generateText`, `streamText` and the like.
 * The first call loads the model if it is not loaded yet. Unloading the model is up to the app.
 */
export function thinkcap(model: Model, settings: Settings = {}): LanguageModel {
  if (typeof model?.run !== 'function') throw invalid('an Llm', 'the model', model)
  checkBudgets(settings.budgets)
  const budgets = settings.budgets ?? {}

  const start = async (call: CallOptions): Promise<[Response, Warning[]]> => {
    const { abortSignal: signal } = call
    const prompt = promptOf(call)
    await untilAborted(model.load(), signal) // Other calls may be waiting for the same load.
    const generationParams = paramsOf(call, budgets)
    const response = await model.run(prompt, { generationParams, signal, step: SDK_STEP })
    const own = response.warnings.map((message) => ({ type: 'other' as const, message }))
    return [response, [...warningsOf(call), ...own]]
  }

  return {
    specificationVersion: 'v4',
    provider: 'thinkcap',
    modelId: settings.modelId ?? 'local',
    supportedUrls: {},

    async doGenerate(call) {
      const [response, warnings] = await start(call)
      const result = await response.result().finally(() => call.abortSignal?.throwIfAborted())
      return { content: contentOf(result), ...summaryOf(result), warnings }
    },

    async doStream(call) {
      const [response, warnings] = await start(call)
      const parts = streamOf(response, warnings, call.abortSignal)
      const stream = new ReadableStream<StreamPart>({
        async pull(controller) {
          const { done, value } = await parts.next()
          if (done) controller.close()
          else controller.enqueue(value)
        },
        cancel: () => response.cancel()
      })
      return { stream }
    }
  }
}

async function* streamOf(
  response: Response,
  warnings: Warning[],
  signal: AbortSignal | undefined
): AsyncGenerator<StreamPart, void> {
  yield { type: 'stream-start', warnings }
  try {
    yield* partsOf(response)
    signal?.throwIfAborted()
    yield { type: 'finish', ...summaryOf(await response.result()) }
  } catch (error) {
    signal?.throwIfAborted()
    yield { type: 'error', error }
  }
}
