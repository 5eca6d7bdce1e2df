import { show } from '../core/errors'
import { isObject, type JsonObject, listOf } from '../core/json'
import { checkLimit } from '../core/limits'
import { impliedTypes, keywordsOf, typeOfKeyword } from './keywords'
import { merge } from './merge'
import { DEFINITIONS, findEndless, resolve } from './references'
import type { Report } from './report'
import { countBounds, numberSchema, stringSchema } from './scalars'

function hasType(value: unknown, type: unknown): boolean {
  if (type === 'integer') return Number.isInteger(value)
  return type === (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value)
}

/** Where the simplifier is: the path for messages, and the references it is in the middle of. */
interface Place {
  at: string
  depth: number
  /** Followed since the last object or array began. To meet one again is to loop without end. */
  followed: string[]
}

function within({ at, depth }: Place, step: string): Place {
  return { at: `${at}/${step}`, depth: depth + 1, followed: [] }
}

/**
 * Rewrites a JSON Schema in the few forms of which addon/schema writes a grammar. Every value that
 * fits the result fits the original, except for the keywords that the report names.
 */
export class Simplifier {
  readonly #root: unknown
  readonly #report: Report
  readonly #names = new Map<string, string>()
  readonly #definitions = new Map<string, JsonObject>()

  constructor(root: unknown, report: Report) {
    this.#root = root
    this.#report = report
  }

  /** Returns the root, and the definitions to which it refers. */
  run(): { root: JsonObject; definitions: JsonObject } {
    const start: Place = { at: '#', depth: 0, followed: ['#'] }
    const root = this.#simplify(this.#flatten(this.#root, start), start)
    if (root === null) throw this.#report.error('#', 'no value fits the schema')
    // A Map's iterator also visits what is added meanwhile.
    for (const [at, name] of this.#names) {
      const place = { at, depth: 0, followed: [at] }
      const target = this.#flatten(resolve(this.#root, at, at, this.#report), place)
      const definition = this.#simplify(target, place)
      if (definition === null) throw this.#report.error(at, 'no value fits the schema')
      this.#definitions.set(name, definition)
    }
    const endless = findEndless(this.#definitions)
    for (const [at, name] of this.#names) if (name === endless) throw this.#endless(at)
    return { root, definitions: Object.fromEntries(this.#definitions) }
  }

  #endless(at: string): Error {
    return this.#report.error(at, '$ref leads back to itself without end')
  }

  #flatten(schema: unknown, place: Place): JsonObject {
    return this.#joined(keywordsOf(schema, place.at, this.#report), place)
  }

  /** One schema without `$ref` or `allOf` at its top. Adds what it follows to `place`. */
  #joined(keywords: JsonObject, place: Place): JsonObject {
    this.#report.countNode(place.depth)
    if (keywords.$ref === undefined && keywords.allOf === undefined) return keywords
    const { $ref, allOf = [], ...own } = keywords
    const inner = (each: unknown, followed: string[]): JsonObject => {
      const deeper = { ...place, depth: place.depth + 1, followed }
      const flat = this.#flatten(each, deeper)
      // Only the branches of `anyOf` are still to be visited at this level.
      if (flat.anyOf) place.followed = [...new Set([...place.followed, ...deeper.followed])]
      return flat
    }
    const { followed } = place
    const parts = (allOf as unknown[]).map((each) => inner(each, followed))
    if ($ref !== undefined) {
      const target = resolve(this.#root, $ref, place.at, this.#report)
      if (followed.includes($ref as string)) throw this.#endless(place.at)
      parts.unshift(inner(target, [...followed, $ref as string]))
    }
    return parts.reduce((a, b) => merge(a, b, place.at, this.#report), own)
  }

  /** A property or an item. Null if no value fits. */
  #child(schema: unknown, place: Place): JsonObject | null {
    const keywords = keywordsOf(schema, place.at, this.#report)
    const { $ref } = keywords
    if ($ref === undefined || Object.keys(keywords).length > 1) {
      return this.#simplify(this.#joined(keywords, place), place)
    }
    // A plain reference stays one, which is what lets a schema be recursive.
    resolve(this.#root, $ref, place.at, this.#report)
    if (place.followed.includes($ref as string)) throw this.#endless(place.at)
    const name = this.#names.get($ref as string) ?? `${this.#names.size}x`
    this.#names.set($ref as string, name)
    return { $ref: DEFINITIONS + name }
  }

  #simplify(schema: JsonObject, place: Place): JsonObject | null {
    if (schema.anyOf) return this.#choice(schema, place)
    const types = schema.type === undefined ? undefined : [...new Set(listOf(schema.type))]
    if (Array.isArray(schema.enum)) {
      for (const keyword of Object.keys(schema)) {
        if (typeOfKeyword(keyword)) this.#report.unenforced(keyword, place.at)
      }
      const values = schema.enum.filter((value) => types?.some((t) => hasType(value, t)) ?? true)
      return values.length > 0 ? { enum: values } : null
    }
    const wanted = types ?? impliedTypes(schema)
    if (types === undefined && wanted.length === 0) return {}
    return choiceOf(wanted.map((type) => this.#ofType(schema, type, place)))
  }

  #choice({ anyOf, ...shared }: JsonObject, place: Place): JsonObject | null {
    const isAlone = Object.keys(shared).length === 0
    return choiceOf(
      listOf(anyOf).map((branch, index) =>
        this.#child(isAlone ? branch : { allOf: [shared, branch] }, {
          ...within(place, `anyOf/${index}`),
          followed: place.followed
        })
      )
    )
  }

  #ofType(schema: JsonObject, type: unknown, place: Place): JsonObject | null {
    if (type === 'object') return this.#object(schema, place)
    if (type === 'array') return this.#array(schema, place)
    if (type === 'string') return stringSchema(schema, place.at, this.#report)
    if (type === 'number' || type === 'integer')
      return numberSchema(schema, type, place.at, this.#report)
    if (type === 'boolean' || type === 'null') return { type }
    throw this.#report.error(place.at, `${show(type)} is not a type of JSON Schema`)
  }

  #object(schema: JsonObject, place: Place): JsonObject | null {
    const { properties: declared = {}, additionalProperties: others } = schema
    if (!isObject(declared)) throw this.#report.error(place.at, 'properties should be an object')
    const required = [...new Set(((schema.required ?? []) as unknown[]).map(String))]
    const names = [...new Set([...Object.keys(declared), ...required])]
    checkLimit('schemaProperties', names.length, `properties at ${place.at}`)

    const entries: [string, JsonObject][] = []
    for (const name of names) {
      const asked = Object.hasOwn(declared, name) ? declared[name] : (others ?? true)
      const property = this.#child(asked, within(place, `properties/${name}`))
      if (property !== null) entries.push([name, property])
      else if (required.includes(name)) return null
    }
    // A model may add properties only where the schema says so, or names none.
    const isOpen = others === undefined ? Object.keys(declared).length === 0 : others !== false
    const canAdd = isOpen && entries.length === names.length
    const additional = canAdd && this.#child(others ?? true, within(place, 'additionalProperties'))
    return {
      type: 'object',
      properties: Object.fromEntries(entries),
      required,
      additionalProperties: additional || false
    }
  }

  #array(schema: JsonObject, place: Place): JsonObject | null {
    const { min, max } = countBounds(schema, 'Items', place.at, this.#report)
    const isOldTuple = Array.isArray(schema.items)
    const tuple = (isOldTuple ? schema.items : schema.prefixItems) as unknown[] | undefined
    const said = isOldTuple ? schema.additionalItems : schema.items
    const rest = said ?? true
    if (tuple === undefined) {
      const items = this.#child(rest, within(place, 'items'))
      if (items !== null) return { type: 'array', items, minItems: min, maxItems: max }
      return min === 0 ? { enum: [[]] } : null
    }
    const prefixItems = tuple.map((item, index) =>
      this.#child(item, within(place, `prefixItems/${index}`))
    )
    const allowed = prefixItems.includes(null) ? prefixItems.indexOf(null) : tuple.length
    // A tuple has just its own items, unless the schema speaks of fewer or more.
    const hasMore = said !== undefined || Math.max(min, max ?? 0) > tuple.length
    const items = hasMore && allowed === tuple.length && this.#child(rest, within(place, 'items'))
    const maxItems = items ? max : Math.min(allowed, max ?? Infinity)
    const minItems = 'minItems' in schema ? min : Math.min(allowed, maxItems ?? Infinity)
    if (minItems > (maxItems ?? Infinity)) return null
    const tail = items ? { items } : {}
    return {
      type: 'array',
      prefixItems: prefixItems.slice(0, allowed),
      ...tail,
      minItems,
      maxItems
    }
  }
}

function choiceOf(branches: (JsonObject | null)[]): JsonObject | null {
  const possible = branches.filter((branch) => branch !== null)
  return possible.length > 1 ? { anyOf: possible } : (possible[0] ?? null)
}
