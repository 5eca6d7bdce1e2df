// A schema as the model reads it. A grammar enforces the shape of an answer, but explains nothing.
import { isObject, type JsonObject, toJson } from '../core/json'
import { mapSchemas } from './walk'

/** Libraries write these keywords by themselves. They cost tokens, and tell the model nothing. */
function isNoise([keyword, value]: [string, unknown], schema: JsonObject): boolean {
  if (keyword === 'pattern') return schema.format !== undefined
  if (keyword === 'additionalProperties') return value === false
  if (keyword === 'minimum') return value === Number.MIN_SAFE_INTEGER
  if (keyword === 'maximum') return value === Number.MAX_SAFE_INTEGER
  return keyword === '$schema'
}

/** A model that begins a date with its day is held to four digits, and writes the year 3033. */
const LAYOUTS = new Map<unknown, string>([
  ['date', 'YYYY-MM-DD'],
  ['date-time', 'YYYY-MM-DDThh:mm:ssZ']
])

function plain(schema: JsonObject): JsonObject {
  const kept = Object.fromEntries(Object.entries(schema).filter((entry) => !isNoise(entry, schema)))
  return { ...kept, format: LAYOUTS.get(schema.format) ?? schema.format }
}

/** The schema's JSON, with its descriptions. Empty for a schema that takes any object or any value. */
export function shownSchema(schema: unknown): string {
  if (!isObject(schema)) return ''
  const json = toJson(mapSchemas(schema, plain))
  return json === '{}' || json === '{"type":"object"}' ? '' : json
}

/** Some APIs give a format's name and description beside its schema. The model sees them in it. */
export function withLabels(schema: unknown, name: unknown, description: unknown): unknown {
  if (!isObject(schema)) return schema
  const joined = (...texts: unknown[]): string | undefined =>
    [...new Set(texts.filter(Boolean))].join('\n') || undefined
  return {
    ...schema,
    title: joined(name, schema.title),
    description: joined(description, schema.description)
  }
}
