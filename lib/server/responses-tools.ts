// The tools of OpenAI's Responses API, as functions.
import { isObject, type JsonObject } from '../core/json'
import { itemsAt, textAt, unsupportedType } from './fields'
import { isProvidersTool } from './providers-tools'
import type { Tool } from './request'

export interface NamedTool extends Tool {
  /** How the client knows it. */
  own: { name: unknown; namespace?: unknown }
  /** A custom tool takes free text, which the model writes as the one argument of a function. */
  isCustom: boolean
}

const FREE_TEXT = { type: 'object', properties: { input: { type: 'string' } }, required: ['input'] }

/** What the model calls a function. */
export const fullNameOf = (namespace: unknown, name: unknown): unknown =>
  namespace ? `${namespace}.${name}` : name

function customDescription({ description, format }: JsonObject, place: string): string {
  const text = textAt(description ?? '', `${place}.description`)
  if (!isObject(format) || format.type !== 'grammar') return text
  const syntax = textAt(format.syntax, `${place}.format.syntax`)
  const definition = textAt(format.definition, `${place}.format.definition`)
  return `${text}\nThe input must follow this grammar (${syntax}):\n${definition}`.trimStart()
}

export function toolsOf(given: unknown, list = 'tools', namespace?: unknown): NamedTool[] {
  return itemsAt(given ?? [], list).flatMap(([tool, place]) => {
    const { type, name, description, parameters } = tool
    if (type === 'namespace' && !namespace)
      return toolsOf(tool.tools, `${place}.tools`, textAt(name, `${place}.name`))
    if (isProvidersTool(tool) && !namespace) return []
    const names = { name: fullNameOf(namespace, name), own: { name, namespace } }
    if (type === 'function') return { ...names, description, parameters, isCustom: false }
    if (type !== 'custom') throw unsupportedType(tool, place, 'functions and custom tools')
    const shown = customDescription(tool, place)
    return { ...names, description: shown, parameters: FREE_TEXT, isCustom: true }
  })
}
