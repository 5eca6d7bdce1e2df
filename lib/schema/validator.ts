// Checks a finished value against all of its schema, whatever the grammar has enforced.
import type { OutputUnit, Schema } from '@cfworker/json-schema'
import { LlmError, mismatchError, reasonOf } from '../core/errors'
import { isObject, type JsonObject, listOf } from '../core/json'
import { patternTest, type Spend } from './matcher'
import { checkablePattern } from './pattern'
import { mapSchemas } from './walk'

/** A run without a schema does not load it. */
const library = (): typeof import('@cfworker/json-schema') => require('@cfworker/json-schema')

/**
 * A check can take exponential time, and a server's schemas come from its clients. It is given up
 * after this many steps, and that many more for each character of the value. Steps are counted, and
 * not time, so that a slow or busy device accepts the same answers.
 */
const STEPS = 2_000_000
const STEPS_FOR_CHARACTER = 100
/** A step is one of a pattern's. The library takes this many times as long over one subschema. */
const STEPS_FOR_SUBSCHEMA = 10

/** The library can be given a test of our own only as a format. This begins the name of each. */
const OWN_FORMAT = 'thinkcap-pattern-'

type Formats = Record<string, (text: string) => boolean>

/** These fail only because something inside them does. */
const HOLDERS = /^(\$ref|allOf|if|(pattern|additional|prefix)?(properties|items))$/i

export function isKnownFormat(format: unknown): boolean {
  return typeof format === 'string' && Object.hasOwn(library().format, format)
}

function keysIn(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return []
  return [...(isObject(value) ? Object.keys(value) : []), ...Object.values(value).flatMap(keysIn)]
}

const escaped = (text: string): string => text.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&')

/** The library tests keys with a RegExp, so each pattern becomes a list of the keys that it matches. */
function withListedKeys(schemas: JsonObject, keys: string[], spend: Spend): JsonObject {
  const entries = Object.entries(schemas).map(([pattern, schema], index) => {
    const matching = keys.filter(patternTest(checkablePattern(pattern) ?? pattern, spend))
    // A name of its own keeps two lists apart that are the same.
    return [`^(?<list${index}>${['(?!)', ...matching.map(escaped)].join('|')})$`, schema]
  })
  return Object.fromEntries(entries)
}

/** The library stops at an object's first wrong property, so a union's tag should be the first. */
function withTagsFirst(properties: JsonObject): JsonObject {
  const rank = ([, schema]: [string, unknown]): number =>
    isObject(schema) && ('const' in schema || 'enum' in schema) ? 0 : 1
  return Object.fromEntries(Object.entries(properties).sort((a, b) => rank(a) - rank(b)))
}

/** The schema as the validator must see it to read it as the grammar does, and in bounded time. */
function forValidator(root: unknown, value: unknown, formats: Formats, spend: Spend): Schema {
  let keys: string[] | undefined
  return mapSchemas(root, (schema) => {
    // A `$ref` is a pointer from the root, whatever ids there are.
    const { $id, id, example, format, pattern, patternProperties, ...kept } = schema
    // The library's own test of 'url', which is no format of JSON Schema's, can take for ever.
    if (isKnownFormat(format)) kept.format = format === 'url' ? 'uri' : format
    if (kept.nullable === true && kept.type) kept.type = [kept.type, 'null'].flat()
    if (isObject(kept.properties)) kept.properties = withTagsFirst(kept.properties)
    const source = typeof pattern === 'string' ? checkablePattern(pattern) : undefined
    if (source !== undefined) {
      const name = OWN_FORMAT + Object.keys(formats).length
      formats[name] = patternTest(source, spend)
      kept.allOf = [...listOf(kept.allOf ?? []), { format: name }]
    }
    if (isObject(patternProperties)) {
      keys ??= [...new Set(keysIn(value))]
      kept.patternProperties = withListedKeys(patternProperties, keys, spend)
    }
    // The library reads `type` once each time that it applies a subschema.
    const { type } = kept
    const get = (): unknown => {
      spend(STEPS_FOR_SUBSCHEMA)
      return type
    }
    return Object.defineProperty(kept, 'type', { get })
  }) as Schema
}

function faultsIn(schema: unknown, value: unknown, text: string): OutputUnit[] {
  let left = STEPS + STEPS_FOR_CHARACTER * text.length
  const spend: Spend = (steps) => {
    left -= steps
    if (left < 0) throw new Error('it would take too long.')
  }
  const formats: Formats = {}
  const { Validator, format: known } = library()
  const validator = new Validator(forValidator(schema, value, formats, spend), '2020-12')
  try {
    Object.assign(known, formats)
    return validator.validate(value).errors
  } finally {
    for (const name of Object.keys(formats)) delete known[name]
  }
}

function firstFault(schema: unknown, value: unknown, text: string): OutputUnit | undefined {
  const errors = faultsIn(schema, value, text).map((each) =>
    each.error.includes(OWN_FORMAT)
      ? { ...each, keyword: 'pattern', error: 'String does not match pattern.' }
      : each
  )
  const index = errors.findIndex(({ keyword }) => !HOLDERS.test(keyword))
  // A schema that is `false` has no keyword of its own, as under `additionalProperties`.
  return errors[errors[index]?.keyword === 'false' ? Math.max(index - 1, 0) : Math.max(index, 0)]
}

/** Throws `SCHEMA_MISMATCH` unless the value fits. `text` is its JSON. */
export function validate(schema: unknown, value: unknown, text: string): void {
  let fault: OutputUnit | undefined
  try {
    fault = firstFault(schema, value, text)
  } catch (error) {
    const message = `The model's JSON cannot be checked against its schema: ${reasonOf(error)}`
    throw Object.assign(new LlmError('SCHEMA_MISMATCH', message), { text, path: '', keyword: '' })
  }
  if (fault === undefined) return
  const path = decodeURI(fault.instanceLocation.slice(1))
  throw mismatchError({ text, path, keyword: fault.keyword }, fault.error)
}
