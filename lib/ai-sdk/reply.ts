// From a response to the SDK's parts.

import type { Result, ToolCall } from '../core/types'
import type { Response } from '../response/response'
import type { Content, GenerateResult, StreamPart } from './sdk'

type Summary = Pick<GenerateResult, 'finishReason' | 'usage' | 'providerMetadata'>

const REASONS = {
  eos: 'stop',
  antiprompt: 'stop',
  predictionLimit: 'length',
  contextOverflow: 'length',
  timeLimit: 'length',
  loop: 'length',
  cancelled: 'other'
} as const

export function summaryOf({ stats, toolCalls }: Result): Summary {
  const { promptTokens, cachedPromptTokens, generatedTokens, reasoningTokens, stopReason } = stats
  return {
    finishReason: {
      unified: toolCalls.length > 0 ? 'tool-calls' : REASONS[stopReason],
      raw: stopReason
    },
    usage: {
      inputTokens: {
        total: promptTokens + cachedPromptTokens,
        noCache: promptTokens,
        cacheRead: cachedPromptTokens,
        cacheWrite: undefined
      },
      outputTokens: {
        total: generatedTokens,
        text: generatedTokens - reasoningTokens,
        reasoning: reasoningTokens
      }
    },
    providerMetadata: { thinkcap: { ...stats } }
  }
}

function callOf({ id, name, argumentsText, error }: ToolCall): Content & StreamPart {
  const call = { type: 'tool-call', toolCallId: id, toolName: name, input: argumentsText } as const
  return error ? { ...call, providerMetadata: { thinkcap: { error: error.message } } } : call
}

export function contentOf(result: Result): Content[] {
  const texts = (['reasoning', 'text'] as const).filter((type) => result[type] !== '')
  return [...texts.map((type) => ({ type, text: result[type] })), ...result.toolCalls.map(callOf)]
}

export async function* partsOf(response: Response): AsyncGenerator<StreamPart, void> {
  let open: 'reasoning' | 'text' | undefined
  let blocks = 0
  const begun = new Set<string>() // The calls whose arguments are streaming.
  for await (const event of response.events()) {
    if (event.type === 'prefill' || event.type === 'logprob' || event.type === 'object') continue
    if (open && event.type !== open) {
      yield { type: `${open}-end`, id: `${blocks}` }
      open = undefined
    }
    if (event.type === 'tool-call-delta') {
      if (!begun.has(event.id))
        yield { type: 'tool-input-start', id: event.id, toolName: event.name }
      begun.add(event.id)
      yield { type: 'tool-input-delta', id: event.id, delta: event.text }
    }
    if (event.type === 'tool-call') {
      if (begun.delete(event.id)) yield { type: 'tool-input-end', id: event.id }
      yield callOf(event)
    }
    if (event.type !== 'reasoning' && event.type !== 'text') continue
    if (!open) yield { type: `${event.type}-start`, id: `${++blocks}` }
    open = event.type
    yield { type: `${open}-delta`, id: `${blocks}`, delta: event.text }
  }
  if (open) yield { type: `${open}-end`, id: `${blocks}` }
  for (const id of begun) yield { type: 'tool-input-end', id }
}
