import { show } from '../core/errors'
import { isObject, type JsonObject, listOf } from '../core/json'
import type { Report } from './report'

const KEYWORDS_OF: Record<string, string[]> = {
  object: ['properties', 'required', 'additionalProperties'],
  array: ['items', 'prefixItems', 'additionalItems', 'minItems', 'maxItems'],
  string: ['pattern', 'format', 'minLength', 'maxLength'],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum']
}
export const ENFORCED = new Set([
  ...Object.values(KEYWORDS_OF).flat(),
  'type',
  'enum',
  'anyOf',
  '$ref',
  'allOf'
])
/** No grammar enforces these, but the validator knows them. */
const CHECKED =
  /^(oneOf|not|if|then|else|multipleOf|uniqueItems|(min|max)?[cC]ontains|(min|max|pattern|unevaluated)Properties|unevaluatedItems|propertyNames|dependen(cies|tRequired|tSchemas))$/
const ANNOTATION =
  /^(x-.*|\$(schema|id|comment|defs|anchor)|definitions|title|description|default|examples?|deprecated|readOnly|writeOnly|nullable|discriminator|content[A-Z]\w+)$/

const NOTHING: JsonObject = { enum: [] }

const LISTS = ['allOf', 'anyOf', 'oneOf', 'enum', 'required', 'prefixItems']

/** A lower bound on the length of a keyword's value as JSON, without the subschemas in it. */
function lengthOf(keyword: string, value: unknown): number {
  if (['enum', 'const', 'required', 'type', '$ref'].includes(keyword)) {
    return JSON.stringify(value)?.length ?? 0
  }
  if (keyword === 'properties' && isObject(value)) return Object.keys(value).join().length
  return Array.isArray(value) ? value.length : 0
}

/** Only the keywords that constrain a value, with one spelling for each. */
export function keywordsOf(schema: unknown, at: string, report: Report): JsonObject {
  if (typeof schema === 'boolean') return schema ? {} : NOTHING
  if (!isObject(schema)) throw report.error(at, `${show(schema)} is not a schema`)
  const kept: JsonObject = {}
  for (const keyword of Object.keys(schema)) {
    const value = schema[keyword]
    report.countText(`"${keyword}":,`.length + lengthOf(keyword, value))
    if (LISTS.includes(keyword) && !Array.isArray(value)) {
      throw report.error(at, `${keyword} should be a list`)
    }
    if (ENFORCED.has(keyword)) kept[keyword] = value
    // That includes `oneOf`, as a grammar cannot tell that a value fits a second branch too.
    else if (keyword !== 'const' && !asksNothing(keyword, value))
      report.unenforced(keyword, at, CHECKED.test(keyword))
  }
  if ('const' in schema && !kept.enum) kept.enum = [schema.const]
  else if ('const' in schema) kept.allOf = [...listOf(kept.allOf ?? []), { enum: [schema.const] }]
  if (schema.nullable === true && kept.type) kept.type = [kept.type, 'null'].flat()
  if (schema.oneOf) kept.allOf = [...((kept.allOf as unknown[]) ?? []), { anyOf: schema.oneOf }]
  if (isObject(schema.patternProperties)) {
    // Which name gets which of these is checked afterwards.
    const values = [...Object.values(schema.patternProperties), kept.additionalProperties ?? false]
    kept.additionalProperties = { anyOf: values }
  }
  return kept
}

/** Whether a required property has another string in each branch, so that no value fits two. */
function isTaggedUnion(branches: unknown[]): boolean {
  const tagIn = (branch: unknown, key: unknown): unknown => {
    const { type, required, properties } = Object(branch)
    const isThere = type === 'object' && listOf(required).includes(key)
    return isThere ? Object(Object(properties)[String(key)]).const : undefined
  }
  // A tag is among the first properties. Trying all of them would take quadratic time.
  return listOf(Object(branches[0]).required)
    .slice(0, 8)
    .some((key) => {
      const tags = new Set(branches.map((branch) => tagIn(branch, key)))
      return tags.size === branches.length && [...tags].every((tag) => typeof tag === 'string')
    })
}

function asksNothing(keyword: string, value: unknown): boolean {
  if (keyword === 'oneOf') return isTaggedUnion(value as unknown[]) // As zod's. It is enforced as anyOf.
  if (keyword === 'propertyNames') return JSON.stringify(value) === '{"type":"string"}' // As zod's.
  return ANNOTATION.test(keyword) || (keyword === 'uniqueItems' && !value)
}

/** Undefined for a keyword that is not about one type. */
export function typeOfKeyword(keyword: string): string | undefined {
  return Object.keys(KEYWORDS_OF).find((type) => KEYWORDS_OF[type]?.includes(keyword))
}

/** A schema without `type` has the types whose keywords it uses. */
export function impliedTypes(schema: JsonObject): string[] {
  return [...new Set(Object.keys(schema).flatMap((keyword) => typeOfKeyword(keyword) ?? []))]
}
