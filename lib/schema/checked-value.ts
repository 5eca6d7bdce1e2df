import { mismatchError, reasonOf } from '../core/errors'
import { parseWithBigInts } from '../core/exact-json'
import { applyStandard, isStandard } from './standard'
import { validate } from './validator'

function finite(key: string, value: unknown): unknown {
  if (typeof value !== 'number' || Number.isFinite(value)) return value
  throw new RangeError(`The number at '${key}' is too large for JavaScript.`)
}

/** The value of a model's JSON, after the schema's checks and transforms. Throws `SCHEMA_MISMATCH`. */
export async function checkedValue(schema: unknown, text: string): Promise<unknown> {
  let rounded: unknown
  try {
    rounded = JSON.parse(text, finite)
  } catch (error) {
    throw mismatchError({ text, path: '', keyword: 'type' }, reasonOf(error))
  }
  if (isStandard(schema)) return applyStandard(schema, parseWithBigInts(text), text)
  validate(schema, rounded, text) // The validator knows no BigInt.
  return parseWithBigInts(text)
}
