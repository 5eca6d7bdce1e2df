import { isObject, type JsonObject, listOf, readJson, toJson } from '../core/json'
import { checkCounts } from './count'
import { DEFINITIONS } from './references'
import { Report } from './report'
import { Simplifier } from './simplifier'
import { asJsonSchema } from './standard'
import { mapSchemas } from './walk'

/** The part of a schema that a grammar can hold a model to, and warnings about the rest. */
export interface EnforceableSchema {
  json: string
  warnings: string[]
}

/** PHP writes an empty map as `[]`. */
export const asMap = (value: unknown): unknown =>
  Array.isArray(value) && value.length === 0 ? {} : value

/** Takes a schema, its JSON text or a Standard Schema, and returns plain data within the limits. */
export function readSchema(value: unknown, name: string): unknown {
  const schema = readJson(asJsonSchema(value, name), name, 'INVALID_GRAMMAR', (each) =>
    checkCounts(each, name)
  )
  return mapSchemas(schema, (each) =>
    'properties' in each ? { ...each, properties: asMap(each.properties) } : each
  )
}

/** For an answer. Throws `INVALID_GRAMMAR` or `LIMIT_EXCEEDED`. */
export function enforceable(schema: unknown, name: string): EnforceableSchema {
  const report = new Report(name)
  const { root, definitions } = new Simplifier(schema, 'd', report).run()
  // Behind a reference, no property's name can clash with the grammar's rule named "root".
  const json = toJson({ $ref: `${DEFINITIONS}answer`, $defs: { ...definitions, answer: root } })
  return { json, warnings: report.warnings }
}

/** The first type that a simplified schema allows, null aside. Some formats parse a value by it. */
function mainType(schema: JsonObject, definitions: JsonObject, hops = 0): unknown {
  // Two choices may each begin with the other.
  if (typeof schema.$ref === 'string' && hops < 16) {
    const target = Object(definitions[schema.$ref.slice(DEFINITIONS.length)])
    return mainType(target, definitions, hops + 1)
  }
  if (Array.isArray(schema.enum)) {
    const value = schema.enum.find((each) => each !== null)
    return Array.isArray(value) ? 'array' : typeof (value ?? null)
  }
  const branch = listOf(schema.anyOf).find((each) => isObject(each) && each.type !== 'null')
  return isObject(branch) ? mainType(branch, definitions, hops) : (schema.type ?? 'object')
}

/** For a tool's arguments. `name` must be different for each tool. */
export function enforceableArguments(schema: JsonObject, name: string): EnforceableSchema {
  const report = new Report(name)
  let hash = 0
  for (const character of name) hash = (Math.imul(hash, 16777619) + character.charCodeAt(0)) >>> 0
  const prefix = `t${hash.toString(36)}x`
  const { root, definitions } = new Simplifier({ type: 'object', ...schema }, prefix, report).run()
  if (root.type !== 'object' && !root.anyOf) throw report.error('#', 'the type should be object')
  // Empty `properties` are a map of any keys as an argument, but at the top a tool without any.
  if (schema.properties && schema.additionalProperties === undefined && !root.anyOf) {
    root.additionalProperties = false
  }

  // The template gets to see this schema too, and many fail on a property without `type`. So each
  // keeps its own keywords, beside a `$ref` that the grammar follows instead.
  const declared = isObject(schema.properties) ? schema.properties : {}
  const properties = Object.entries(root.properties ?? {}).map(([key, simplified], index) => {
    definitions[`${prefix}p${index}x`] = simplified
    const original =
      Object.hasOwn(declared, key) && isObject(declared[key]) ? declared[key] : simplified
    const type = mainType(simplified, definitions)
    return [key, { type, ...original, $ref: `${DEFINITIONS}${prefix}p${index}x` }]
  })
  const json = toJson({ ...root, properties: Object.fromEntries(properties), $defs: definitions })
  return { json, warnings: report.warnings }
}
