// Checks a finished value against all of its schema, whatever the grammar has enforced.
import type { OutputUnit, Schema } from '@cfworker/json-schema'
import { LlmError, mismatchError, reasonOf } from '../core/errors'
import { isObject, type JsonObject } from '../core/json'
import { checkablePattern } from './pattern'
import { mapSchemas } from './walk'

/** A run without a schema does not load it. */
const library = (): typeof import('@cfworker/json-schema') => require('@cfworker/json-schema')

/** A pattern can take exponential time, and a server's schemas come from its clients. */
const TIME_LIMIT_MS = 1000

/** These fail only because something inside them does. */
const HOLDERS = /^(\$ref|allOf|if|(pattern|additional|prefix)?(properties|items))$/i

export function isKnownFormat(format: unknown): boolean {
  return typeof format === 'string' && Object.hasOwn(library().format, format)
}

/** The schema as the validator must see it to read it as the grammar does. */
function forValidator(schema: JsonObject): JsonObject {
  // A `$ref` is a pointer from the root, whatever ids there are.
  const { $id, id, example, format, pattern, patternProperties, ...kept } = schema
  if (isKnownFormat(format)) kept.format = format
  if (kept.nullable === true && kept.type) kept.type = [kept.type, 'null'].flat()
  if (typeof pattern === 'string') kept.pattern = checkablePattern(pattern)
  if (isObject(patternProperties)) {
    const entries = Object.entries(patternProperties)
    kept.patternProperties = Object.fromEntries(
      entries.map(([key, each]) => [checkablePattern(key) ?? key, each])
    )
  }
  return kept
}

/** Only Node can interrupt a script, and the server runs only there. */
function withinTimeLimit<Value>(action: () => Value): Value {
  const vm = globalThis.process?.getBuiltinModule?.('node:vm')
  return vm ? vm.runInNewContext('action()', { action }, { timeout: TIME_LIMIT_MS }) : action()
}

function firstFault(schema: unknown, value: unknown): OutputUnit | undefined {
  const validator = new (library().Validator)(mapSchemas(schema, forValidator) as Schema, '2020-12')
  const { errors } = withinTimeLimit(() => validator.validate(value))
  const index = errors.findIndex(({ keyword }) => !HOLDERS.test(keyword))
  // A schema that is `false` has no keyword of its own, as under `additionalProperties`.
  return errors[errors[index]?.keyword === 'false' ? Math.max(index - 1, 0) : Math.max(index, 0)]
}

/** Throws `SCHEMA_MISMATCH` unless the value fits. `text` is its JSON. */
export function validate(schema: unknown, value: unknown, text: string): void {
  let fault: OutputUnit | undefined
  try {
    fault = firstFault(schema, value)
  } catch (error) {
    const message = `The model's JSON cannot be checked against its schema: ${reasonOf(error)}`
    throw Object.assign(new LlmError('SCHEMA_MISMATCH', message), { text, path: '', keyword: '' })
  }
  if (fault === undefined) return
  const path = decodeURI(fault.instanceLocation.slice(1))
  throw mismatchError({ text, path, keyword: fault.keyword }, fault.error)
}
