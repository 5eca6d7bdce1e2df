// From a request for a chat completion to ours.
import { LlmError } from '../core/errors'
import { isObject, type JsonObject, listOf } from '../core/json'
import { flagAt, isGiven, itemsAt, objectAt, refuseFields, textAt, unsupportedType } from './fields'
import { formatOf, reasoningOf, samplingOf } from './params'
import {
  type ChatRequest,
  imagePart,
  type Message,
  type Part,
  soundPart,
  type Tool,
  textPart,
  withAllowedTools
} from './request'

function partOf([part, name]: [JsonObject, string]): Part {
  if (part.type === 'text') return textPart(part.text)
  if (part.type === 'refusal') return textPart(part.refusal)
  if (part.type === 'input_audio') return soundPart(part.input_audio)
  if (part.type !== 'image_url')
    throw unsupportedType(part, name, "'text', 'image_url' and 'input_audio'")
  return imagePart(isObject(part.image_url) ? part.image_url.url : part.image_url)
}

const isThought = ([{ type }]: [JsonObject, string]): boolean =>
  type === 'thinking' || type === 'reasoning'

/** Mistral's clients put a list of text parts into `thinking`. */
function thoughtOf([part, name]: [JsonObject, string]): string {
  const pieces = listOf(part.thinking ?? part.reasoning ?? part.text)
  return pieces.map((each) => textAt(isObject(each) ? each.text : each, name)).join('')
}

function messageOf([message, name]: [JsonObject, string]): Message {
  const { role, content, tool_calls, function_call, tool_call_id } = message
  const parts = Array.isArray(content) ? itemsAt(content, `${name}.content`) : undefined
  const thought = parts?.filter(isThought).map(thoughtOf).join('\n')
  return {
    role: role === 'function' ? 'tool' : role,
    content: parts?.filter((part) => !isThought(part)).map(partOf) ?? content ?? message.refusal,
    reasoning_content: message.reasoning_content || message.reasoning || thought,
    tool_calls,
    function_call,
    tool_call_id,
    name: message.name
  }
}

/** A request with `functions`, as before there were `tools`, gets its reply in that form too. */
export const hasFunctions = (body: JsonObject): boolean =>
  isGiven(body.functions) && !isGiven(body.tools)

function toolsOf(body: JsonObject): Tool[] {
  const tools = itemsAt(body.tools ?? [], 'tools').map(([tool, name]) => {
    if (!isGiven(tool.function)) throw unsupportedType(tool, name, "'function', with a function")
    return objectAt(tool.function, `${name}.function`)
  })
  const functions = itemsAt(body.functions ?? [], 'functions').map(([each]) => each)
  return [...tools, ...functions].map(({ name, description, parameters }) => ({
    name,
    description,
    parameters
  }))
}

function continues(body: JsonObject, messages: Message[]): boolean {
  if (flagAt(body, 'continue_final_message')) return true
  if (flagAt(body, 'add_generation_prompt') !== false) return false
  if (messages.at(-1)?.role === 'assistant') return true
  const message = "add_generation_prompt can be false only if the last message is the assistant's."
  throw new LlmError('UNSUPPORTED', message)
}

export function readChatRequest(body: JsonObject): ChatRequest {
  refuseFields(
    {
      ...body,
      modalities: listOf(body.modalities ?? []).filter((each) => each !== 'text'),
      web_search_options: isGiven(body.web_search_options)
    },
    {
      audio: 'The model writes text.',
      modalities: 'The model writes text.',
      web_search_options: 'Give the model a function that searches.',
      documents: 'Put them into a message.',
      echo: 'Only /v1/completions takes it.'
    }
  )
  const messages = itemsAt(body.messages, 'messages').map(messageOf)
  const hasLogprobs = flagAt(body, 'logprobs') ?? Boolean(body.top_logprobs)
  const request = {
    messages,
    tools: toolsOf(body),
    format: formatOf(body.response_format, 'response_format'),
    continues: continues(body, messages),
    params: {
      ...samplingOf(body),
      ...reasoningOf(body),
      tool_choice: body.tool_choice ?? body.function_call,
      parallel_tool_calls: !hasFunctions(body) && (body.parallel_tool_calls ?? true),
      logprobs: hasLogprobs ? (body.top_logprobs ?? 0) : undefined
    }
  }
  const { allowed_tools: allowed } = Object(body.tool_choice)
  return allowed ? withAllowedTools(request, allowed) : request
}
