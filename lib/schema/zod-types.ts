// zod has no JSON Schema for a type that JSON lacks. Two such types can be made from what a model writes.
import type { JsonObject } from '../core/json'

/** By zod's name of the type: what the model writes, and zod then coerces. */
const COERCED = new Map<string, JsonObject>([
  ['date', { anyOf: ['date', 'date-time'].map((format) => ({ type: 'string', format })) }],
  ['bigint', { type: 'integer' }]
])

const NOT_IN_JSON = ['symbol', 'undefined', 'void', 'nan', 'custom', 'function', 'map', 'set']

interface Subschema {
  zodSchema: { _zod: { def: { type: string; coerce?: boolean } } }
  jsonSchema: JsonObject
}

function override({ zodSchema, jsonSchema }: Subschema): void {
  const { type, coerce } = zodSchema._zod.def
  if (NOT_IN_JSON.includes(type)) throw new Error(`JSON has no values for z.${type}().`)
  if (!COERCED.has(type)) return
  if (!coerce) throw new Error(`JSON has no values for z.${type}(). Use z.coerce.${type}().`)
  Object.assign(jsonSchema, COERCED.get(type))
}

/** For zod's conversion to JSON Schema. */
export const ZOD_OPTIONS = { unrepresentable: 'any', override }
