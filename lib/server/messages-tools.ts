// The tools of Anthropic's Messages API, as functions.
import { invalid } from '../core/errors'
import { type JsonObject, listOf } from '../core/json'
import { oneOf } from '../options/kinds'
import { flagAt, itemsAt, objectAt, read, unsupportedType } from './fields'
import { checkNotForced, isProvidersTool } from './providers-tools'
import type { ChatRequest, Params, Tool } from './request'

type Named = [tool: JsonObject, name: string]

function toolOf([tool, place]: Named): Tool {
  if ((tool.type ?? 'custom') !== 'custom') {
    throw unsupportedType(tool, place, 'tools with an input_schema, which the client runs')
  }
  const { name, description, input_schema: parameters, input_examples: examples } = tool
  const shown = examples
    ? `${description ?? ''}\nExamples: ${JSON.stringify(examples)}`
    : description
  return { name, description: shown, parameters }
}

function toolChoiceOf(choice: JsonObject): Params {
  const type = read(oneOf('auto', 'any', 'tool', 'none'), choice.type, 'tool_choice.type')
  if (type === 'tool' && !choice.name)
    throw invalid("a tool's name", 'tool_choice.name', choice.name)
  return {
    tool_choice: type === 'tool' ? { name: choice.name } : type === 'any' ? 'required' : type,
    parallel_tool_calls: !flagAt(choice, 'disable_parallel_tool_use')
  }
}

/** The tools that the history has called or that a search has found, in that order. */
function namesIn(messages: unknown): unknown[] {
  const blocksIn = (holder: unknown): JsonObject[] => listOf(Object(holder).content).map(Object)
  return listOf(messages)
    .flatMap(blocksIn)
    .flatMap((block) => [block, ...blocksIn(block)])
    .flatMap(({ type, name, tool_name }) =>
      type === 'tool_use' ? [name] : type === 'tool_reference' ? [tool_name] : []
    )
}

/** Deferred tools come last, in the order of their naming, so that a search keeps the prompt's start. */
function withoutDeferred(tools: Named[], named: unknown[]): Named[] {
  const isDeferred = ([tool]: Named): boolean => flagAt(tool, 'defer_loading') === true
  const deferred = new Map(tools.filter(isDeferred).map((each) => [each[0].name, [each]]))
  const found = [...new Set(named)].flatMap((name) => deferred.get(name) ?? [])
  return [...tools.filter((each) => !isDeferred(each)), ...found]
}

export function readTools(body: JsonObject): Pick<ChatRequest, 'tools' | 'leftOut' | 'params'> {
  const all = itemsAt(body.tools ?? [], 'tools')
  const leftOut = all.map(([tool]) => tool).filter(isProvidersTool)
  const own = all.filter(([tool]) => !isProvidersTool(tool))
  const choice = objectAt(body.tool_choice, 'tool_choice')
  const params = toolChoiceOf(choice)
  const isRequired = params.tool_choice === 'required'
  checkNotForced(leftOut, { isRequired, name: choice.name, otherTools: own.length })
  // Without the provider's search, nothing could name a deferred tool.
  const lacksSearch = leftOut.some(({ type }) => String(type).startsWith('tool_search'))
  const shown = lacksSearch ? own : withoutDeferred(own, [...namesIn(body.messages), choice.name])
  return { tools: shown.map(toolOf), leftOut: leftOut.length, params }
}
