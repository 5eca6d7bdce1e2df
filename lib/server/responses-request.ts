// From a request of OpenAI's Responses API to ours.
import { invalid, LlmError } from '../core/errors'
import { isObject, type JsonObject, listOf } from '../core/json'
import { isGiven, itemsAt, objectAt, refuseFields, textAt, unsupportedType } from './fields'
import { History, unpacked } from './history'
import { formatOf, reasoningOf, samplingOf } from './params'
import { checkNotForced, isProvidersTool } from './providers-tools'
import {
  type ChatRequest,
  imagePart,
  type Part,
  soundPart,
  textPart,
  withAllowedTools
} from './request'
import { fullNameOf, toolsOf } from './responses-tools'

const NO_STORAGE = 'The server stores nothing, so send the whole history as input.'

export const includes = (body: JsonObject, what: string): boolean =>
  listOf(body.include).includes(what)

function partOf([part, name]: [JsonObject, string]): Part {
  if (['input_text', 'output_text', 'text'].includes(String(part.type))) return textPart(part.text)
  if (part.type === 'refusal') return textPart(part.refusal)
  if (part.type === 'input_audio') return soundPart(part.input_audio ?? part)
  if (part.type !== 'input_image') throw unsupportedType(part, name, 'text, images and sound')
  if (!isGiven(part.image_url)) throw invalid('a data: URL', `${name}.image_url`, part.image_url)
  return imagePart(part.image_url)
}

const partsOf = (content: unknown, name: string): Part[] =>
  typeof content === 'string' ? [textPart(content)] : itemsAt(content, name).map(partOf)

function thoughtOf(item: JsonObject, name: string): string {
  const textIn = (key: string): string =>
    itemsAt(item[key] ?? [], `${name}.${key}`)
      .map(([part, place]) => textAt(part.text, `${place}.text`))
      .join('\n')
  return textIn('content') || unpacked(item.encrypted_content) || textIn('summary')
}

function addItem(history: History, item: JsonObject, name: string): void {
  const type = item.type ?? (isGiven(item.id) && !isGiven(item.role) ? 'item_reference' : 'message')
  if (type === 'message') {
    const content = partsOf(item.content, `${name}.content`)
    if (item.role === 'assistant') history.addAnswer(content)
    else history.add({ role: item.role, content })
  } else if (type === 'reasoning') {
    history.addThought(thoughtOf(item, name))
  } else if (type === 'function_call') {
    history.addCall(item.call_id, fullNameOf(item.namespace, item.name), item.arguments)
  } else if (type === 'custom_tool_call') {
    history.addCall(item.call_id, fullNameOf(item.namespace, item.name), { input: item.input })
  } else if (type === 'function_call_output' || type === 'custom_tool_call_output') {
    history.addResult(item.call_id, partsOf(item.output, `${name}.output`))
  } else if (type === 'item_reference') {
    throw new LlmError(
      'UNSUPPORTED',
      `${name} refers to a stored item. ${NO_STORAGE} Set store to false.`
    )
  } else {
    throw unsupportedType(item, name, 'messages, reasoning, and tool calls with their outputs')
  }
}

export function readResponsesRequest(body: JsonObject): ChatRequest {
  refuseFields(body, {
    previous_response_id: NO_STORAGE,
    conversation: NO_STORAGE,
    prompt: 'The server stores no prompts, so send its text as instructions.',
    background: 'The server stores nothing, so wait for the reply, or stream it.'
  })
  const history = new History()
  if (body.instructions) history.add({ role: 'system', content: body.instructions })
  const { input } = body
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : input
  for (const [item, name] of itemsAt(items, 'input')) addItem(history, item, name)

  const hasLogprobs = includes(body, 'message.output_text.logprobs') || Boolean(body.top_logprobs)
  const choice = body.tool_choice
  const tools = toolsOf(body.tools)
  const leftOut = listOf(body.tools ?? [])
    .filter(isObject)
    .filter(isProvidersTool)
  const isRequired = choice === 'required'
  checkNotForced(leftOut, { isRequired, name: Object(choice).type, otherTools: tools.length })
  const request = {
    messages: history.messages,
    tools,
    leftOut: leftOut.length,
    format: formatOf(objectAt(body.text, 'text').format ?? body.response_format, 'text.format'),
    continues: false,
    params: {
      ...samplingOf(body),
      ...reasoningOf(body),
      tool_choice: choice,
      parallel_tool_calls: body.parallel_tool_calls ?? true,
      logprobs: hasLogprobs ? (body.top_logprobs ?? 0) : undefined
    }
  }
  const isNarrowed = isObject(choice) && choice.type === 'allowed_tools'
  return isNarrowed ? withAllowedTools(request, choice) : request
}
