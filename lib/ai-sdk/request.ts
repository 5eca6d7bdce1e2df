// From the SDK's call to a prompt and its parameters.

import { LlmError } from '../core/errors'
import type { ReasoningBudget } from '../options/budget'
import type { ContentPart } from '../options/content'
import type { GenerationParams } from '../options/generation'
import type { Message, Tool } from '../options/prompt'
import { withLabels } from '../schema/shown'
import type { CallOptions, SdkMessage, ToolOutput, Warning } from './sdk'

export type ReasoningLevel = Exclude<CallOptions['reasoning'], 'provider-default' | undefined>
/**
 * An object whose keys are the SDK's reasoning levels, such as `low` and `high`. Each value is the
 * {@link ReasoningBudget} for that level.
 */
export type Budgets = Record<ReasoningLevel, ReasoningBudget | null | undefined>

type Part = Exclude<SdkMessage['content'], string>[number]

function textOf(part: Part): string {
  if (part.type === 'text') return part.text
  if (part.type === 'file' && part.data.type === 'text') return part.data.text
  const kind = 'mediaType' in part ? part.mediaType : part.type
  throw new LlmError(
    'UNSUPPORTED',
    `The prompt has a part of type ${kind}, which the model cannot take.`
  )
}

function partOf(part: Part): ContentPart {
  if (
    part.type !== 'file' ||
    !/^(image|audio)\b/.test(part.mediaType) ||
    part.data.type !== 'data'
  ) {
    return { type: 'text', text: textOf(part) }
  }
  const { data } = part.data
  return { type: 'media', content: typeof data === 'string' ? Buffer.from(data, 'base64') : data }
}

function outputOf(output: ToolOutput): string | ContentPart[] {
  if (output.type === 'execution-denied') return output.reason ?? 'The call was not allowed.'
  if (output.type === 'content') return output.value.map((part) => partOf(part as Part))
  return output.type.endsWith('json') ? JSON.stringify(output.value) : String(output.value)
}

function resultsIn(parts: Part[]): Message[] {
  return parts
    .filter((part) => part.type === 'tool-result')
    .map(({ toolCallId, toolName, output }) => {
      return { role: 'tool', tool_call_id: toolCallId, name: toolName, content: outputOf(output) }
    })
}

function messagesOf({ role, content }: SdkMessage): Message[] {
  if (role === 'system') return [{ role, content }]
  if (role === 'user') return [{ role, content: content.map(partOf) }]
  if (role === 'tool') return resultsIn(content)
  const joined = (type: 'text' | 'reasoning'): string =>
    content.map((part) => (part.type === type ? part.text : '')).join('')
  const tool_calls = content
    .filter((part) => part.type === 'tool-call')
    .map(({ toolCallId: id, toolName: name, input }) => ({ id, name, arguments: input as string }))
  const reply = {
    role,
    content: joined('text'),
    reasoning_content: joined('reasoning'),
    tool_calls
  }
  return [reply, ...resultsIn(content)]
}

export function promptOf(call: CallOptions): (Message | Tool)[] {
  const { prompt, tools = [] } = call
  const functions = tools
    .filter((tool) => tool.type === 'function')
    .map(({ type, name, description, inputSchema: parameters }) => {
      return { type, name, description, parameters }
    })
  return [...functions, ...prompt.flatMap(messagesOf)]
}

/** A level is the effort of that name, unless the app has given a budget in its place. */
function reasoningOf(call: CallOptions, budgets: Partial<Budgets>): GenerationParams {
  const { reasoning: level = 'provider-default', providerOptions } = call
  const hasOwnBudget = providerOptions?.thinkcap?.reasoning_budget !== undefined
  if (level === 'provider-default' || hasOwnBudget) return {}
  const reasoning_budget = budgets[level]
  return reasoning_budget === undefined ? { reasoning_effort: level } : { reasoning_budget }
}

export function paramsOf(call: CallOptions, budgets: Partial<Budgets>): GenerationParams {
  const { responseFormat: format, toolChoice: choice } = call
  return {
    predict: call.maxOutputTokens,
    temp: call.temperature,
    top_p: call.topP,
    top_k: call.topK,
    presence_penalty: call.presencePenalty,
    frequency_penalty: call.frequencyPenalty,
    seed: call.seed,
    stop: call.stopSequences,
    ...reasoningOf(call, budgets),
    json_schema:
      format?.type === 'json'
        ? (withLabels(format.schema ?? {}, format.name, format.description) as object)
        : undefined,
    tool_choice:
      choice?.type === 'tool'
        ? { type: 'function', function: { name: choice.toolName } }
        : choice?.type,
    ...call.providerOptions?.thinkcap
  }
}

export function warningsOf({ tools = [] }: CallOptions): Warning[] {
  return tools
    .filter((tool) => tool.type !== 'function')
    .map((tool) => ({ type: 'unsupported', feature: `the provider's tool ${tool.name}` }))
}
