// An app's data as JSON for a model to read, with what `JSON.stringify` would drop or refuse.
import { stringifyWithBigInts } from './exact-json'
import { checkLimit } from './limits'

/** It also holds for values of another realm, which are no instances of our classes. */
const classOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1)

function plainMap(map: Map<unknown, unknown>): unknown {
  return [...map.keys()].every((key) => typeof key === 'string')
    ? Object.fromEntries(map)
    : [...map]
}

function plainOf(value: unknown): unknown {
  if (typeof value === 'string') return value.toWellFormed()
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value)
  if (classOf(value) === 'Map') return plainMap(value as Map<unknown, unknown>)
  if (classOf(value) === 'Error') {
    const { name, message, ...fields } = value as Error
    return { name, message, ...fields }
  }
  const isList = classOf(value) === 'Set' || (ArrayBuffer.isView(value) && 'length' in value)
  return isList ? Array.from(value as Iterable<unknown>) : value
}

/** Undefined for a value that is no data, such as a function. Throws `LIMIT_EXCEEDED`. */
export function dataAsJson(root: unknown, name: string): string | undefined {
  /** From the root to the object that is being written: each as it was given, and as it is written. */
  const path: { given: unknown; plain: unknown }[] = []
  const [characters, levels] = [`characters in ${name}`, `levels of nesting in ${name}`]
  let length = 0
  return stringifyWithBigInts(root, (given, holder) => {
    while (path.length > 0 && path.at(-1)?.plain !== holder) path.pop()
    length += typeof given === 'string' ? given.length + 2 : 2
    checkLimit('promptLength', length, characters)
    if (typeof given !== 'object' || given === null) return plainOf(given)
    if (path.some((each) => each.given === given)) return '[Circular]'
    const plain = plainOf(given)
    checkLimit('jsonDepth', path.push({ given, plain }), levels)
    return plain
  })
}
