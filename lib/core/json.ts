import { LlmError, reasonOf } from './errors'
import { stringifyWithBigInts } from './exact-json'
import { checkLimit } from './limits'

export type JsonObject = Record<string, unknown>

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** JSON that native code accepts: half of a surrogate pair, as a cut emoji leaves, is U+FFFD. */
export function toJson(value: unknown): string {
  return stringifyWithBigInts(value, (each) =>
    typeof each === 'string' ? each.toWellFormed() : each
  )
}

/**
 * A lower bound on the length of a value as JSON, or of JSON text. It throws at the first limit, so
 * that a circular or huge value costs no more than a legal one.
 */
export function jsonLength(root: unknown, name: string): number {
  const [characters, levels] = [`characters in ${name}`, `levels of nesting in ${name}`]
  let length = 0
  const visit = (value: unknown, depth: number): void => {
    length += typeof value === 'string' ? value.length + 2 : 1
    checkLimit('sourceLength', length, characters)
    if (typeof value !== 'object' || value === null) return
    checkLimit('jsonDepth', depth, levels)
    if (Array.isArray(value)) {
      length += value.length // Commas, and the second bracket.
      for (const item of value) visit(item, depth + 1)
      return
    }
    for (const key of Object.keys(value)) {
      length += key.length + 4 // With its quotes, its colon, and a comma or brace.
      visit((value as JsonObject)[key], depth + 1)
    }
  }
  visit(root, 1)
  return length
}

/** Takes a value or its JSON text, and returns plain data within the limits. */
export function readJson(
  value: unknown,
  name: string,
  code: 'INVALID_ARGUMENT' | 'INVALID_GRAMMAR',
  checkMore = (_: unknown): void => {}
): unknown {
  jsonLength(value, name)
  checkMore(value)
  let data: unknown
  try {
    data = JSON.parse(typeof value === 'string' ? value.trim() : JSON.stringify(value))
  } catch (error) {
    throw new LlmError(code, `${name} is not valid JSON: ${reasonOf(error)}`)
  }
  jsonLength(data, name)
  checkMore(data)
  return data
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [value]
}
