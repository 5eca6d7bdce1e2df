import { reasonOf, show } from '../core/errors'
import type { JsonObject } from '../core/json'
import { integerRange, neighbour, numberRange } from './number-range'
import { checkablePattern, rewritePattern } from './pattern'
import type { Report } from './report'
import { isKnownFormat } from './validator'

const USUAL_DAY = /(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31/
const LEAP_YEAR = /\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00/
const DATE = `(\\d{4}-(${USUAL_DAY.source})|(${LEAP_YEAR.source})-02-29)`
const TIME = /([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)/.source
const UUID = /[\da-fA-F]{8}(-[\da-fA-F]{4}){3}-[\da-fA-F]{12}/.source
const EMAIL = /[\w+-]+(['.][\w+-]+)*@([a-zA-Z\d]+(-+[a-zA-Z\d]+)*\.)+[a-zA-Z]{2,}/.source
const URI = /[a-zA-Z][a-zA-Z\d+.-]*:[^\s"<>\\]+/.source

/** The formats that a grammar enforces. */
const FORMATS = new Map<unknown, string>([
  ['date', `^${DATE}$`],
  ['time', `^${TIME}$`],
  ['date-time', `^${DATE}T${TIME}$`],
  ['uuid', `^${UUID}$`],
  ['email', `^${EMAIL}$`],
  ['uri', `^${URI}$`],
  ['url', `^${URI}$`]
])

// The largest bounds that a grammar takes. A longer output fits in no context.
const MAX_MINIMUM = 2000
const MAX_MAXIMUM = 250_000

function numberAt(schema: JsonObject, keyword: string, at: string, report: Report) {
  const value = schema[keyword]
  if (value === undefined || typeof value === 'number') return value
  throw report.error(at, `${keyword} should be a number, not ${show(value)}`)
}

/** Reads `minLength` and `maxLength`, or `minItems` and `maxItems`. */
export function countBounds(
  schema: JsonObject,
  unit: 'Length' | 'Items',
  at: string,
  report: Report
): { min: number; max: number | undefined } {
  const [min = 0, max] = [`min${unit}`, `max${unit}`].map((keyword) => {
    const value = numberAt(schema, keyword, at, report)
    if (value === undefined || (Number.isInteger(value) && value >= 0)) return value
    throw report.error(at, `${keyword} should be a whole number of 0 or more, not ${value}`)
  })
  if (max !== undefined && min > max) {
    throw report.error(at, `min${unit} ${min} is above max${unit} ${max}`)
  }
  if (min > MAX_MINIMUM) throw report.error(at, `min${unit} ${min} is above ${MAX_MINIMUM}`)
  return { min, max: max === undefined ? max : Math.min(max, MAX_MAXIMUM) }
}

function patternOf(schema: JsonObject, at: string, report: Report): string | null {
  if (schema.pattern === undefined) return null
  if (typeof schema.pattern !== 'string') throw report.error(at, 'pattern should be a string')
  try {
    return rewritePattern(schema.pattern)
  } catch (error) {
    throw report.error(at, `pattern is not valid: ${reasonOf(error)}`)
  }
}

/** A grammar takes a pattern or a format. zod writes both, with a pattern that says the same. */
export function stringSchema(schema: JsonObject, at: string, report: Report): JsonObject {
  const { min, max } = countBounds(schema, 'Length', at, report)
  const own = patternOf(schema, at, report)
  const format = own ? undefined : FORMATS.get(schema.format)
  const pattern = own ?? (format && rewritePattern(format))
  report.countText(pattern?.length ?? 0)
  if (typeof schema.pattern === 'string' && !pattern) {
    report.unenforced('pattern', at, checkablePattern(schema.pattern) !== undefined)
  }
  // A format that nobody knows is an annotation.
  if (!pattern && isKnownFormat(schema.format)) report.unenforced('format', at)
  return { type: 'string', pattern: pattern ?? undefined, minLength: min, maxLength: max }
}

const BOUNDS = ['minimum', 'exclusiveMinimum', 'maximum', 'exclusiveMaximum']

export function numberSchema(
  schema: JsonObject,
  type: 'number' | 'integer',
  at: string,
  report: Report
): JsonObject {
  const [least = -Infinity, above = -Infinity, most = Infinity, below = Infinity] = BOUNDS.map(
    (keyword) => numberAt(schema, keyword, at, report)
  )
  const minimum = Math.max(Math.ceil(least), Math.floor(above) + 1)
  const maximum = Math.min(Math.floor(most), Math.ceil(below) - 1)
  const given = BOUNDS.filter((keyword) => keyword in schema)
  const isEmpty =
    type === 'integer'
      ? minimum > maximum
      : least > most || Math.max(least, above) >= below || above >= most
  if (isEmpty) {
    const bounds = given.map((keyword) => `${keyword} ${schema[keyword]}`)
    throw report.error(at, `no ${type} fits ${bounds.join(' and ')}`)
  }
  if (given.length === 0) return { type }
  const range =
    type === 'integer'
      ? integerRange(minimum, maximum)
      : numberRange(Math.max(least, neighbour(above, 1)), Math.min(most, neighbour(below, -1)))
  if (range === null) for (const keyword of given) report.unenforced(keyword, at)
  report.countText(range?.length ?? 0)
  return { type, 'x-gbnf': range ?? undefined }
}
