import { invalid } from '../core/errors'
import { isObject, type JsonObject, listOf } from '../core/json'
import { checkLimit } from '../core/limits'
import { type EnforceableSchema, enforceable, readSchema } from '../schema/enforceable'
import { shownSchema } from '../schema/shown'
import { isStandard } from '../schema/standard'
import { integer, type Kind, numberOf, wordOf } from './kinds'

export const stopStrings: Kind<string | readonly string[], string[]> = {
  expects: 'a string or a list of strings',
  parse(value, name) {
    const stops = listOf(value)
    checkLimit('stopStrings', stops.length, `strings in ${name}`)
    const strings = stops.filter((stop) => typeof stop === 'string')
    if (strings.length < stops.length) return undefined
    for (const stop of strings) checkLimit('stopStringLength', stop.length, `characters in ${name}`)
    return strings.filter((stop) => stop !== '')
  }
}

/** As `@qvac/llm-llamacpp` has it: one string holds several, with commas between. */
export const commaSeparatedStops: typeof stopStrings = {
  expects: 'a list of strings, or a string of them with commas between',
  parse: (value, name) =>
    stopStrings.parse(
      typeof value === 'string' ? value.split(',').map((stop) => stop.trim()) : value,
      name
    )
}

type Bias = number | string | false
type BiasPair = [token: number | string, bias: number | null]

function biasPair(entry: unknown, name: string): BiasPair {
  const [token, bias]: unknown[] = Array.isArray(entry) ? entry : []
  const isToken = typeof token === 'string' ? token !== '' : integer(0).parse(token, name) === token
  if (token === undefined || !isToken) throw invalid('a token id or a text', `${name}'s key`, token)
  // JSON has no minus infinity, so null stands for a ban.
  if (bias === false || bias === Number.NEGATIVE_INFINITY) return [token as number | string, null]
  if (!(Math.abs(numberOf(bias)) <= 1e30))
    throw invalid('a number or false', `${name}'s bias`, bias)
  return [token as number | string, numberOf(bias)]
}

export const logitBias: Kind<
  Record<number | string, Bias> | readonly (readonly [number | string, Bias])[],
  BiasPair[]
> = {
  expects: 'an object from token ids or texts to biases, or a list of such pairs',
  parse(value, name) {
    if (typeof value !== 'object' || value === null) return undefined
    const isMap = value instanceof Map
    const entries: unknown[] =
      isMap || Array.isArray(value)
        ? [...value]
        : Object.entries(value).map(([key, bias]) => [/^-?\d+$/.test(key) ? +key : key, bias])
    checkLimit('logitBiases', entries.length, `entries in ${name}`)
    const pairs = entries.map((entry) => biasPair(entry, name))
    const texts = pairs.map(([token]) => (typeof token === 'string' ? token.length : 0))
    checkLimit(
      'promptLength',
      texts.reduce((a, b) => a + b, 0),
      `characters in ${name}`
    )
    return pairs
  }
}

/** The text of a file that users wrote. */
export const source: Kind<string, string> = {
  expects: 'a string',
  parse(value, name) {
    if (typeof value !== 'string') return undefined
    checkLimit('sourceLength', value.length, `characters in ${name}`)
    if (value.includes('\0')) throw invalid('UTF-8 text, without NUL characters,', name, value)
    return value.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n')
  }
}

export const closingMessage: Kind<string | boolean, string | boolean> = {
  expects: 'a string, true or false',
  parse(value, name) {
    if (value === true || wordOf(value) === 'true') return true
    return value === false || wordOf(value) === 'false' ? false : source.parse(value, name)
  }
}

export interface AnswerSchema extends EnforceableSchema {
  /** What the finished answer is checked against: a JSON Schema or a Standard Schema. */
  whole: unknown
  /** What the model reads of it. */
  shown: string
}

export const jsonSchema: Kind<object | string | true, AnswerSchema | false> = {
  expects: 'a JSON Schema, as an object or as JSON, or a Standard Schema',
  parse(value, name) {
    if (value === '') return false
    const isSchema = isObject(value) || isStandard(value) || typeof value === 'string'
    if (!isSchema && value !== true) return undefined
    const schema = readSchema(value, name)
    const whole = isStandard(value) ? value : schema
    return { ...enforceable(schema, name), whole, shown: shownSchema(schema) }
  }
}

type ToolChoice = 'auto' | 'none' | 'required' | { name: string }

export const toolChoice: Kind<
  ToolChoice | (string & {}) | { type: 'function'; function: { name: string } },
  ToolChoice
> = {
  expects: "'auto', 'none', 'required' or a tool's name",
  parse(value) {
    const mode = (['auto', 'none', 'required'] as const).find((each) => each === wordOf(value))
    const holder: JsonObject = isObject(value) ? value : { name: value }
    const { name } = isObject(holder.function) ? holder.function : holder
    return mode ?? (typeof name === 'string' && name.trim() ? { name: name.trim() } : undefined)
  }
}
