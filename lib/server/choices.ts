// Sends the runs of one request as its choices, whole or as a stream.
import { randomUUID } from 'node:crypto'
import { LlmError } from '../core/errors'
import type { JsonObject } from '../core/json'
import type { Result, RunEvent } from '../core/types'
import type { TokenLogprobs } from '../protocol/events'
import type { Response } from '../response/response'
import type { Exchange } from './exchange'

/** How an endpoint lays out one choice. */
export interface ChoiceFormat {
  whole(result: Result, logprobs: TokenLogprobs[]): object
  /** What a stream begins with, and what stands beside its finish reason. */
  opening: object | undefined
  closing: object
  /** Undefined for an event that the client is not sent. */
  piece(event: RunEvent): object | undefined
}

export interface Choices {
  idPrefix: string
  /** The values of `object`, for a whole reply and for a piece of a stream. */
  objects: [whole: string, piece: string]
  modelId: string
  runs: { response: Response; format: ChoiceFormat }[]
  /** Each prompt has this many runs, and is counted once. */
  runsPerPrompt: number
}

function finishReasonOf({ stats, toolCalls }: Result): string {
  if (stats.stopReason === 'cancelled') throw new LlmError('CANCELLED', 'The run was cancelled.')
  // OpenAI's API has no place for an error in a call, and a client must not just make it.
  for (const { error } of toolCalls) if (error) throw error
  if (toolCalls.length > 0) return 'tool_calls'
  return ['eos', 'antiprompt'].includes(stats.stopReason) ? 'stop' : 'length'
}

function usageOf(results: Result[], runsPerPrompt: number): object {
  const sum = (
    list: Result[],
    key: `${'prompt' | 'cachedPrompt' | 'generated' | 'reasoning'}Tokens`
  ): number => list.reduce((total, { stats }) => total + stats[key], 0)
  const firsts = results.filter((_, index) => index % runsPerPrompt === 0)
  const cached = sum(firsts, 'cachedPromptTokens')
  const [prompt, completion] = [
    sum(firsts, 'promptTokens') + cached,
    sum(results, 'generatedTokens')
  ]
  return {
    prompt_tokens: prompt,
    completion_tokens: completion,
    total_tokens: prompt + completion,
    prompt_tokens_details: { cached_tokens: cached },
    completion_tokens_details: { reasoning_tokens: sum(results, 'reasoningTokens') }
  }
}

export async function sendChoices(
  exchange: Exchange,
  body: JsonObject,
  choices: Choices
): Promise<void> {
  const { idPrefix, objects, modelId, runs, runsPerPrompt } = choices
  const isStream = body.stream === true || body.stream === 'true'
  const head = {
    id: `${idPrefix}-${randomUUID()}`,
    object: objects[isStream ? 1 : 0],
    created: Math.floor(Date.now() / 1000),
    model: modelId
  }

  const follow = async ({ response, format }: Choices['runs'][number], index: number) => {
    const send = (piece: object | undefined, reason: string | null = null): void => {
      if (!isStream || piece === undefined) return
      exchange.sendEvent({
        ...head,
        choices: [{ index, logprobs: null, ...piece, finish_reason: reason }]
      })
    }
    const logprobs: TokenLogprobs[] = []
    let hasBegun = false
    for await (const event of response.events()) {
      if (!hasBegun) send(format.opening)
      hasBegun = true
      if (event.type === 'logprob') logprobs.push(event)
      if (isStream) send(format.piece(event))
    }
    const result = await response.result()
    const reason = finishReasonOf(result)
    send(format.closing, reason)
    return { result, choice: { index, ...format.whole(result, logprobs), finish_reason: reason } }
  }

  const ended = await Promise.all(runs.map(follow))
  const usage = usageOf(
    ended.map(({ result }) => result),
    runsPerPrompt
  )
  if (!isStream)
    return exchange.send({ ...head, choices: ended.map(({ choice }) => choice), usage })
  if (Object(body.stream_options).include_usage) exchange.sendEvent({ ...head, choices: [], usage })
  exchange.endEvents()
}
