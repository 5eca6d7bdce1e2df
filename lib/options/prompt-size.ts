import { isObject, type JsonObject, jsonLength, listOf } from '../core/json'
import { checkLimit, limits } from '../core/limits'
import { isStandard } from '../schema/standard'

export const isTool = (item: unknown): boolean => isObject(item) && item.type === 'function'

/** OpenAI nests a function's fields under `function`. Both forms are taken. */
export const fieldsOf = (item: JsonObject): JsonObject =>
  isObject(item.function) ? item.function : item

/**
 * Refuses a prompt that is sure to be too large, before any of it is copied or simplified, which
 * takes far longer. What it cannot make sense of is left for the reader to report.
 */
export function checkPromptSize(items: unknown[]): void {
  const tools = items.slice(0, limits.messages + limits.tools + 1).filter(isTool).length
  checkLimit('tools', tools, 'tools')
  checkLimit('messages', items.length - tools, 'messages')

  let length = 0
  const add = (more: number): void => {
    length += more
    checkLimit('promptLength', length, 'characters in the prompt')
  }
  for (const [index, item] of items.entries()) {
    if (!isObject(item) || item.type === 'media') continue
    const name = `prompt[${index}]`
    if (isTool(item)) {
      const { parameters } = fieldsOf(item)
      if (!isStandard(parameters)) add(jsonLength(parameters, `the parameters of ${name}`))
      continue
    }
    if (typeof item.content === 'string') add(item.content.length)
    else if (Array.isArray(item.content)) {
      add(Math.max(item.content.length - 1, 0)) // A line end joins the parts.
      for (const part of item.content) add(typeof part?.text === 'string' ? part.text.length : 0)
    }
    const calls = listOf(item.tool_calls ?? [])
    checkLimit('tools', calls.length, `calls in ${name}`)
    const label = `the arguments in ${name}`
    for (const call of calls) if (isObject(call)) add(jsonLength(fieldsOf(call).arguments, label))
  }
}
