import { isObject, type JsonObject, listOf } from '../core/json'
import type { Report } from './report'

/** Stops at the first difference: merged branches share their parts, and are huge as text. */
function sameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false
  const keys = Object.keys(a)
  if (Array.isArray(a) !== Array.isArray(b) || keys.length !== Object.keys(b).length) return false
  return keys.every((key) => sameJson((a as JsonObject)[key], (b as JsonObject)[key]))
}

const both = (a: unknown, b: unknown): JsonObject => ({ allOf: [a, b] })

function commonTypes(a: unknown[], b: unknown[]): unknown[] {
  const allows = (types: unknown[], type: unknown): boolean =>
    types.includes(type) || (type === 'integer' && types.includes('number'))
  return [...new Set([...a, ...b])].filter((type) => allows(a, type) && allows(b, type))
}

/** How many branches a merged `anyOf` will have, once the choices nested in it are made too. */
const branchCounts = new WeakMap<unknown[], number>()

function bothChoices(a: unknown[], b: unknown[], report: Report): unknown[] {
  const count = (branchCounts.get(a) ?? a.length) * (branchCounts.get(b) ?? b.length)
  report.expectNodes(count)
  const branches = a.map((branch) => both(branch, { anyOf: b }))
  branchCounts.set(branches, count)
  return branches
}

/** Undefined where there is no one value that says both. */
function combine(keyword: string, a: unknown, b: unknown, report: Report): unknown {
  if (sameJson(a, b)) return a
  if (typeof a === 'number' && typeof b === 'number') {
    if (/^(min|exclusiveMin)/.test(keyword)) return Math.max(a, b)
    if (/^(max|exclusiveMax)/.test(keyword)) return Math.min(a, b)
  }
  switch (keyword) {
    case 'type':
      return commonTypes(listOf(a), listOf(b))
    case 'required':
      return [...listOf(a), ...listOf(b)]
    case 'enum': {
      const allowed = new Set(listOf(b).map((value) => JSON.stringify(value)))
      return listOf(a).filter((value) => allowed.has(JSON.stringify(value)))
    }
    case 'items':
    case 'additionalProperties':
      return Array.isArray(a) || Array.isArray(b) ? undefined : both(a, b)
    case 'anyOf':
      return bothChoices(listOf(a), listOf(b), report)
    default:
      return undefined
  }
}

/** What `schema` asks of a property, by its name or else as an additional one. */
function askedOf(schema: JsonObject, name: string): unknown {
  const { properties, additionalProperties = true } = schema
  return isObject(properties) && Object.hasOwn(properties, name)
    ? properties[name]
    : additionalProperties
}

/** One schema for the values that fit both. Neither may have `$ref` or `allOf` of its own. */
export function merge(a: JsonObject, b: JsonObject, at: string, report: Report): JsonObject {
  const merged = { ...b, ...a }
  for (const keyword of Object.keys(b)) {
    if (keyword === 'properties' || !Object.hasOwn(a, keyword)) continue
    const value = combine(keyword, a[keyword], b[keyword], report)
    if (value === undefined) report.unenforced(keyword, at)
    else merged[keyword] = value
  }
  if (merged.properties === undefined) return merged

  const names = Object.keys({ ...(a.properties as object), ...(b.properties as object) })
  merged.properties = Object.fromEntries(
    names.map((name) => {
      const asked = [askedOf(a, name), askedOf(b, name)].filter((each) => each !== true)
      return [name, asked.length === 1 ? asked[0] : { allOf: asked }]
    })
  )
  return merged
}
