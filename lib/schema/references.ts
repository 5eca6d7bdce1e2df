import { show } from '../core/errors'
import { isObject, type JsonObject, listOf } from '../core/json'
import type { Report } from './report'

export const DEFINITIONS = '#/$defs/'

const isLocal = (reference: unknown): reference is string =>
  typeof reference === 'string' && /^#($|\/)/.test(reference)

/** Follows a JSON Pointer within the schema. Nothing is ever fetched. */
export function targetOf(root: unknown, reference: unknown): unknown {
  if (!isLocal(reference)) return undefined
  let target = root
  for (const escaped of reference.split('/').slice(1)) {
    const decoded = escaped.replace(/(%[\dA-F]{2})+/gi, decodePercents)
    const key = decoded.replaceAll('~1', '/').replaceAll('~0', '~')
    if (typeof target !== 'object' || target === null || !Object.hasOwn(target, key))
      return undefined
    target = (target as JsonObject)[key]
  }
  return target
}

export function resolve(root: unknown, reference: unknown, at: string, report: Report): unknown {
  const target = targetOf(root, reference)
  if (target !== undefined) return target
  const problem = isLocal(reference)
    ? 'points at nothing'
    : "should point into the schema, as '#/$defs/name'"
  throw report.error(at, `$ref ${show(reference)} ${problem}`)
}

function decodePercents(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}

/**
 * The name of a definition of which no finite value can be written, if there is one, as with an
 * object that requires itself. Takes simplified schemas.
 */
export function findEndless(definitions: Map<string, JsonObject>): string | undefined {
  const finite = new Set<string>()
  const canEnd = (schema: unknown): boolean => {
    if (!isObject(schema)) return true
    if (typeof schema.$ref === 'string') return finite.has(schema.$ref.slice(DEFINITIONS.length))
    if (Array.isArray(schema.anyOf)) return schema.anyOf.some(canEnd)
    if (schema.type === 'array') {
      const items = [...listOf(schema.prefixItems ?? []), schema.items]
      return items.slice(0, Number(schema.minItems)).every(canEnd)
    }
    const required = (schema.required ?? []) as string[]
    return required.every((name) => canEnd((schema.properties as JsonObject)[name]))
  }
  // Definitions mostly refer to later ones, so from the back one pass usually settles them all.
  const backwards = [...definitions].reverse()
  for (let known = -1; known < finite.size; ) {
    known = finite.size
    for (const [name, schema] of backwards) if (canEnd(schema)) finite.add(name)
  }
  return backwards.find(([name]) => !finite.has(name))?.[0]
}
