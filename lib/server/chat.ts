// POST /v1/chat/completions

import type { ChatModel } from '../chat-model'
import type { JsonObject } from '../core/json'
import type { TokenLogprobs } from '../protocol/events'
import { type ChoiceFormat, sendChoices } from './choices'
import type { Exchange } from './exchange'
import { chatParams, seedsOf } from './params'
import { promptOf } from './prompt'

export interface Served {
  model: Pick<ChatModel, 'run' | 'complete' | 'detokenize'>
  id: string
  /** For a request that says nothing about reasoning. */
  budget: unknown
}

function logprobsOf(events: TokenLogprobs[]): object {
  return {
    content: events.map(({ chosen, top }) => ({ ...chosen, top_logprobs: top })),
    refusal: null
  }
}

function chatFormat(): ChoiceFormat {
  const callIds: string[] = []
  return {
    opening: { delta: { role: 'assistant', content: '' } },
    closing: { delta: {} },
    whole({ message, logprobs: asked }, logprobs) {
      const content = message.tool_calls && message.content === '' ? null : message.content
      return {
        message: { ...message, content, refusal: null },
        logprobs: asked ? logprobsOf(logprobs) : null
      }
    },
    piece(event) {
      if (event.type === 'text') return { delta: { content: event.text } }
      if (event.type === 'reasoning') return { delta: { reasoning_content: event.text } }
      if (event.type === 'logprob') return { delta: {}, logprobs: logprobsOf([event]) }
      if (event.type !== 'tool-call-delta') return undefined
      const { id, name, text } = event
      const index = callIds.indexOf(id)
      const call =
        index >= 0
          ? { index, function: { arguments: text } }
          : {
              index: callIds.push(id) - 1,
              id,
              type: 'function',
              function: { name, arguments: text }
            }
      return { delta: { tool_calls: [call] } }
    }
  }
}

export async function chat(
  { model, id, budget }: Served,
  body: JsonObject,
  exchange: Exchange
): Promise<void> {
  const prompt = promptOf(body)
  const params = chatParams(body, budget)
  const options = { signal: exchange.signal, continueReply: body.continue_final_message === true }
  const runs = []
  for (const seed of seedsOf(body)) {
    const response = await model.run(prompt, { ...options, generationParams: { ...params, seed } })
    runs.push({ response, format: chatFormat() })
  }
  await sendChoices(exchange, body, {
    idPrefix: 'chatcmpl',
    objects: ['chat.completion', 'chat.completion.chunk'],
    modelId: id,
    runs,
    runsPerPrompt: runs.length
  })
}
