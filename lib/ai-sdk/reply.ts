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

function callOf({ id, name, arguments: input }: ToolCall): Content & StreamPart {
  return { type: 'tool-call', toolCallId: id, toolName: name, input: JSON.stringify(input) }
}

export function contentOf(result: Result): Content[] {
  const texts = (['reasoning', 'text'] as const).filter((type) => result[type] !== '')
  return [...texts.map((type) => ({ type, text: result[type] })), ...result.toolCalls.map(callOf)]
}

export async function* partsOf(response: Response): AsyncGenerator<StreamPart, void> {
  let open: 'reasoning' | 'text' | undefined
  let blocks = 0
  for await (const event of response.events()) {
    if (open && event.type !== open && event.type !== 'prefill') {
      yield { type: `${open}-end`, id: `${blocks}` }
      open = undefined
    }
    if (event.type === 'tool-call') yield callOf(event)
    if (event.type !== 'reasoning' && event.type !== 'text') continue
    if (!open) yield { type: `${event.type}-start`, id: `${++blocks}` }
    open = event.type
    yield { type: `${open}-delta`, id: `${blocks}`, delta: event.text }
  }
  if (open) yield { type: `${open}-end`, id: `${blocks}` }
}
