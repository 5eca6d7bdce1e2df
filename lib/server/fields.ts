// Reading the fields of a request's JSON. Null means that a field is left out.
import { invalid, LlmError, show } from '../core/errors'
import { isObject, type JsonObject } from '../core/json'
import { boolean, type Kind } from '../options/kinds'

export const isGiven = (value: unknown): boolean => value !== undefined && value !== null

export function read<Value>(
  kind: Kind<unknown, Value>,
  value: unknown,
  name: string
): Value | undefined {
  if (!isGiven(value)) return undefined
  const parsed = kind.parse(value, name)
  if (parsed === undefined) throw invalid(kind.expects, name, value)
  return parsed
}

export const flagAt = (body: JsonObject, key: string): boolean | undefined =>
  read(boolean, body[key], key)

export function objectAt(value: unknown, name: string): JsonObject {
  if (isObject(value)) return value
  if (isGiven(value)) throw invalid('an object', name, value)
  return {}
}

/** Each object of a list, with its name for errors. */
export function itemsAt(value: unknown, name: string): [item: JsonObject, name: string][] {
  if (!Array.isArray(value)) throw invalid('a list', name, value)
  return value.map((item, index) => {
    if (!isObject(item)) throw invalid('an object', `${name}[${index}]`, item)
    return [item, `${name}[${index}]`]
  })
}

export function textAt(value: unknown, name: string): string {
  if (typeof value !== 'string') throw invalid('a string', name, value)
  return value
}

export function unsupportedType({ type }: JsonObject, name: string, supported: string): LlmError {
  const message = `${name} has the type ${show(type)}. The server takes only ${supported}.`
  return new LlmError('UNSUPPORTED', message)
}

/** Clients send many fields at a value that asks for nothing: false, 0, or an empty one. */
const asksForSomething = (value: unknown): boolean =>
  typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : Boolean(value)

/** For fields that would change what a reply means. `advice` says for each what to do instead. */
export function refuseFields(body: JsonObject, advice: Record<string, string>): void {
  const key = Object.keys(advice).find((each) => asksForSomething(body[each]))
  if (key) throw new LlmError('UNSUPPORTED', `${key} is not supported. ${advice[key]}`)
}
