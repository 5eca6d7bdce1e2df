// The one request that every chat API is translated to.
import { invalid } from '../core/errors'
import type { JsonObject } from '../core/json'
import type { GenerationParams } from '../options/generation'
import type { Prompt } from '../options/prompt'
import { isGiven, itemsAt } from './fields'

/** `run` checks the values. */
export type Params = { [Key in keyof GenerationParams]?: unknown }

export type Part =
  | { type: 'text'; text: unknown }
  | { type: 'image_url'; image_url: { url: unknown } }
  | { type: 'input_audio'; input_audio: { data: unknown } }

/** It has no field that could name a file. The model takes only `data:` URLs. */
export interface Message {
  role: unknown
  content: unknown
  reasoning_content?: unknown
  tool_calls?: unknown
  function_call?: unknown
  tool_call_id?: unknown
  name?: unknown
}

export interface Tool {
  name: unknown
  description: unknown
  parameters: unknown
}

export interface ChatRequest {
  messages: Message[]
  tools: Tool[]
  /** How many of a provider's tools the request had besides. */
  leftOut?: number
  /** The schema of a JSON answer, or undefined. */
  format: unknown
  params: Params
  /** Whether the last message is a reply to go on with. */
  continues: boolean
}

export const textPart = (text: unknown): Part => ({ type: 'text', text })
export const imagePart = (url: unknown): Part => ({ type: 'image_url', image_url: { url } })
export const soundPart = (sound: unknown): Part => {
  return { type: 'input_audio', input_audio: { data: Object(sound).data } }
}

/** Narrows a request to OpenAI's `allowed_tools`: some of its tools, and a mode. */
export function withAllowedTools(request: ChatRequest, { mode, tools }: JsonObject): ChatRequest {
  const names = itemsAt(tools, 'tool_choice.tools').map(
    ([tool]) => Object(tool.function ?? tool).name
  )
  const known = request.tools.map(({ name }) => name)
  const unknown = names.findIndex((name) => !known.includes(name))
  if (unknown >= 0) throw invalid('one of the tools', 'tool_choice.tools', names[unknown])
  return {
    ...request,
    tools: request.tools.filter(({ name }) => names.includes(name)),
    params: { ...request.params, tool_choice: mode }
  }
}

const NO_SIGHT = textPart('[The tool has returned an image, but this model cannot see images.]')

/** An agent sends a result again in every later turn, so a refusal would end its whole session. */
export function withoutToolImages(request: ChatRequest): ChatRequest {
  const messages = request.messages.map((message) => {
    if (message.role !== 'tool' || !Array.isArray(message.content)) return message
    const content = message.content.map((part) => (part.type === 'image_url' ? NO_SIGHT : part))
    return { ...message, content }
  })
  return { ...request, messages }
}

export const asksAboutReasoning = ({ reasoning_budget, reasoning_effort }: Params): boolean =>
  isGiven(reasoning_budget ?? reasoning_effort)

export interface RunArguments {
  prompt: Prompt
  options: { generationParams: GenerationParams; continueReply: boolean }
}

/** `budget` is for a request that says nothing about reasoning. */
export function runArgumentsOf(request: ChatRequest, budget: unknown): RunArguments {
  const { messages, params, format, tools, continues } = request
  const definitions = tools.map((tool) => ({ type: 'function', function: tool }))
  const generationParams = {
    ...params,
    ...(format !== undefined && { json_schema: format }),
    ...(!asksAboutReasoning(params) && { reasoning_budget: budget })
  } as GenerationParams
  return {
    prompt: [...messages, ...definitions] as Prompt,
    options: { generationParams, continueReply: continues }
  }
}
