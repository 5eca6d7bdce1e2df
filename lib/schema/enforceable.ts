import { type JsonObject, readJson, toJson } from '../core/json'
import { checkCounts } from './count'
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

function simplified(schema: unknown, report: Report): JsonObject {
  const { root, definitions } = new Simplifier(schema, report).run()
  return { ...root, $defs: definitions }
}

/** For an answer. Throws `INVALID_GRAMMAR` or `LIMIT_EXCEEDED`. */
export function enforceable(schema: unknown, name: string): EnforceableSchema {
  const report = new Report(name)
  return { json: toJson(simplified(schema, report)), warnings: report.warnings }
}

/** For a tool's arguments. */
export function enforceableArguments(schema: JsonObject, name: string): EnforceableSchema {
  const report = new Report(name)
  const root = simplified({ type: 'object', ...schema }, report)
  if (root.type !== 'object' && !root.anyOf) throw report.error('#', 'the type should be object')
  // Empty `properties` are a map of any keys as an argument, but at the top a tool without any.
  const saysNoMore = schema.additionalProperties === undefined && !schema.patternProperties
  if (schema.properties && saysNoMore && !root.anyOf) root.additionalProperties = false
  return { json: toJson(root), warnings: report.warnings }
}
