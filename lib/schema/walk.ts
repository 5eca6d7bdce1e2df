import { isObject, type JsonObject } from '../core/json'

/** Their values are data, whatever keys those have. */
const DATA = ['const', 'enum', 'default', 'example', 'examples', 'dependentRequired']

/** Their values map names to schemas. */
const MAPS = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']

function mapValues(
  object: JsonObject,
  change: (value: unknown, key: string) => unknown
): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]))
}

/** A copy in which `change` has replaced each subschema, the innermost first. */
export function mapSchemas(schema: unknown, change: (schema: JsonObject) => JsonObject): unknown {
  const inner = (each: unknown): unknown => mapSchemas(each, change)
  if (Array.isArray(schema)) return schema.map(inner)
  if (!isObject(schema)) return schema
  return change(
    mapValues(schema, (value, keyword) => {
      if (DATA.includes(keyword)) return value
      return MAPS.includes(keyword) && isObject(value) ? mapValues(value, inner) : inner(value)
    })
  )
}
