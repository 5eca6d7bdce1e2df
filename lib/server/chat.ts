// POST /v1/chat/completions
import type { TokenLogprobs, ToolCallDelta } from '../protocol/events'
import type { Call } from './call'
import { hasFunctions, readChatRequest } from './chat-request'
import { type ChoiceFormat, choicesFor, textIn } from './choices'
import type { Ending } from './reply'

export const logprobOf = ({ chosen, top }: TokenLogprobs): object => ({
  ...chosen,
  top_logprobs: top
})

const logprobsOf = (events: TokenLogprobs[]): object => ({
  content: events.map(logprobOf),
  refusal: null
})

function callFields({ calls }: Ending, isFunction: boolean): object {
  const tool_calls = calls.map(({ id, name, argumentsText }) => ({
    id,
    type: 'function',
    function: { name, arguments: argumentsText }
  }))
  const [first] = tool_calls
  if (first === undefined) return {}
  return isFunction ? { function_call: first.function } : { tool_calls }
}

function chatFormat(hasLogprobs: boolean, isFunction: boolean): ChoiceFormat {
  const callIds: string[] = []
  const callDelta = ({ id, name, text }: ToolCallDelta): object => {
    const isNew = !callIds.includes(id)
    if (isNew) callIds.push(id)
    const fields = { ...(isNew && { name }), arguments: text }
    if (isFunction) return { function_call: fields }
    const head = isNew && { id, type: 'function' }
    return { tool_calls: [{ index: callIds.indexOf(id), ...head, function: fields }] }
  }
  return {
    opening: { delta: { role: 'assistant', content: '' } },
    closing: { delta: {} },
    streamed(piece) {
      if (piece.type === 'text') {
        return {
          delta: { content: piece.text },
          logprobs: hasLogprobs ? logprobsOf(piece.logprobs) : null
        }
      }
      if (piece.type === 'reasoning') return { delta: { reasoning_content: piece.text } }
      return piece.type === 'tool-call-delta' ? { delta: callDelta(piece) } : undefined
    },
    whole(pieces, ending) {
      const [text, thought] = [textIn(pieces, 'text'), textIn(pieces, 'reasoning')]
      const message = {
        role: 'assistant',
        content: ending.calls.length > 0 && text === '' ? null : text,
        ...(thought !== '' && { reasoning_content: thought }),
        ...callFields(ending, isFunction),
        refusal: null
      }
      const scored = pieces.flatMap((piece) => (piece.type === 'text' ? piece.logprobs : []))
      return { message, logprobs: hasLogprobs ? logprobsOf(scored) : null }
    }
  }
}

export async function chat(call: Call): Promise<void> {
  const request = readChatRequest(call.body)
  const isFunction = hasFunctions(call.body)
  const sendChoices = choicesFor(call, {
    idPrefix: 'chatcmpl',
    objects: ['chat.completion', 'chat.completion.chunk'],
    reasonAfterCalls: isFunction ? 'function_call' : 'tool_calls'
  })
  const newFormat = (): ChoiceFormat =>
    chatFormat(request.params.logprobs !== undefined, isFunction)
  await call.chat(request, (start) => sendChoices([{ start, newFormat }]))
}
