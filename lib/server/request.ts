// The one request that every chat API is translated to.
import { invalid } from '../core/errors'
import { type JsonObject, jsonLength } from '../core/json'
import { formatInstruction } from '../options/answer-format'
import type { GenerationParams } from '../options/generation'
import type { Prompt } from '../options/prompt'
import { isGiven, itemsAt } from './fields'

/** `run` checks the values. */
export type Params = { [Key in keyof GenerationParams]?: unknown }

export type Part =
  { type: 'text'; text: unknown } | { type: 'image_url'; image_url: { url: unknown } }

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

/** A JSON answer. The model is shown one that `isExplained`, so that it sees the descriptions. */
export interface AnswerFormat {
  schema: unknown
  isExplained: boolean
  name?: unknown
  description?: unknown
}

export interface ChatRequest {
  messages: Message[]
  tools: Tool[]
  /** How many of a provider's tools the request had besides. */
  leftOut?: number
  format: AnswerFormat | undefined
  params: Params
  /** Whether the last message is a reply to go on with. */
  continues: boolean
}

export const textPart = (text: unknown): Part => ({ type: 'text', text })
export const imagePart = (url: unknown): Part => ({ type: 'image_url', image_url: { url } })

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

/** A system message of its own would take the place of `config.system_prompt`. */
function withFormatExplained({ messages, format }: ChatRequest): Message[] {
  const index = messages.findLastIndex(({ role }) => role === 'user')
  const question = messages[index]
  if (!question || !format?.isExplained) return messages
  jsonLength(format, 'the format') // Refuses one that is too large or too deep.
  const parts = Array.isArray(question.content) ? question.content : [textPart(question.content)]
  const content = [...parts, textPart(formatInstruction(format))]
  return messages.with(index, { ...question, content })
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
  const { params, format, tools, continues } = request
  const definitions = tools.map((tool) => ({ type: 'function', function: tool }))
  const generationParams = {
    ...params,
    ...(format && { json_schema: format.schema }),
    ...(!asksAboutReasoning(params) && { reasoning_budget: budget })
  } as GenerationParams
  return {
    prompt: [...withFormatExplained(request), ...definitions] as Prompt,
    options: { generationParams, continueReply: continues }
  }
}
