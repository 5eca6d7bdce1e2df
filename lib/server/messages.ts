// POST /v1/messages and /v1/messages/count_tokens: Anthropic's Messages API.

import { parseExactly } from '../core/exact-json'
import { type Block, type BlockWriter, followBlocks, newId } from './blocks'
import type { Call } from './call'
import { anthropicError } from './errors'
import { isGiven } from './fields'
import { packed } from './history'
import { readMessagesRequest } from './messages-request'
import type { Finish, Usage } from './reply'
import { asksAboutReasoning } from './request'

const STOP_REASONS: Record<Finish, string> = {
  answer: 'end_turn',
  'stop-string': 'stop_sequence',
  calls: 'tool_use',
  'token-limit': 'max_tokens',
  'full-context': 'model_context_window_exceeded'
}

/** Here, `input_tokens` leaves out those that were cached. */
function usageOf({ prompt, cached, generated, reasoning }: Usage): object {
  return {
    input_tokens: prompt - cached,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: 0,
    output_tokens: generated,
    output_tokens_details: { thinking_tokens: reasoning }
  }
}

/** A thought that is not to be displayed travels in its signature. */
const signatureOf = ({ text }: Block, isOmitted: boolean): string => packed(isOmitted ? text : '')

function contentOf(block: Block, isOmitted: boolean): object {
  const { kind, id, name, text, state } = block
  if (kind === 'text') return { type: 'text', text }
  if (kind === 'call') return { type: 'tool_use', id, name, input: parseExactly(text || '{}') }
  const signature = state === 'open' ? '' : signatureOf(block, isOmitted)
  return { type: 'thinking', thinking: isOmitted ? '' : text, signature }
}

function deltaOf({ kind }: Block, text: string): object {
  if (kind === 'text') return { type: 'text_delta', text }
  if (kind === 'call') return { type: 'input_json_delta', partial_json: text }
  return { type: 'thinking_delta', thinking: text }
}

export async function messages(call: Call): Promise<void> {
  const { body, exchange, modelId } = call
  const request = readMessagesRequest(body)
  const isOmitted = Object(body.thinking).display === 'omitted'
  // A client that has not asked for a thought takes the first block for the answer.
  const showsReasoning = isGiven(body.thinking) || asksAboutReasoning(request.params)
  const send = (type: string, fields = {}): void => exchange.sendEvent({ type, ...fields }, type)
  const ping = (): void => send('ping')
  exchange.offerStream(body, (error) => send('error', anthropicError(error)), ping)

  const head = { id: newId('msg'), type: 'message', role: 'assistant', model: modelId }
  const sendDelta = ({ index }: Block, delta: object): void =>
    send('content_block_delta', { index, delta })
  const writer: BlockWriter = {
    begin(prompt) {
      const usage = usageOf({ prompt, cached: 0, generated: 0, reasoning: 0 })
      const message = { ...head, content: [], stop_reason: null, stop_sequence: null, usage }
      send('message_start', { message })
    },
    progress: ping,
    open: (block) =>
      send('content_block_start', {
        index: block.index,
        content_block: contentOf(block, isOmitted)
      }),
    add(block, text) {
      if (block.kind !== 'reasoning' || !isOmitted) sendDelta(block, deltaOf(block, text))
    },
    close(block) {
      if (block.kind === 'reasoning') {
        sendDelta(block, { type: 'signature_delta', signature: signatureOf(block, isOmitted) })
      }
      send('content_block_stop', { index: block.index })
    }
  }
  const { blocks, finish, stopString, usage } = await call.chat(request, async (start) =>
    followBlocks(await start(), writer, showsReasoning)
  )

  const delta = {
    stop_reason: STOP_REASONS[finish],
    stop_sequence: finish === 'stop-string' ? stopString : null
  }
  send('message_delta', { delta, usage: usageOf(usage) })
  send('message_stop')
  const whole = blocks.filter(({ state }) => state === 'whole')
  const content = whole.map((block) => contentOf(block, isOmitted))
  exchange.finish({ ...head, content, ...delta, usage: usageOf(usage) }, usage)
}

export async function countTokens(call: Call): Promise<void> {
  call.exchange.send({ input_tokens: await call.count(readMessagesRequest(call.body)) })
}
