import { isObject, type JsonObject, listOf } from '../core/json'
import { checkLimit, limits } from '../core/limits'
import { ENFORCED } from './keywords'
import { targetOf } from './references'

/**
 * A schema multiplied out: how many branches it has, and how many subschemas lie inside them all.
 */
interface Size {
  branches: number
  inside: number
}

const NONE: Size = { branches: 0, inside: 0 }
const LEAF: Size = { branches: 1, inside: 0 }

const total = ({ branches, inside }: Size): number => branches + inside

/** Each branch of the one is merged with each of the other. */
const both = (a: Size, b: Size): Size => ({
  branches: a.branches * b.branches,
  inside: a.inside * b.branches + b.inside * a.branches
})

const either = (a: Size, b: Size): Size => ({
  branches: a.branches + b.branches,
  inside: a.inside + b.inside
})

/** A schema that is merged into another is a subschema itself. */
const asPart = ({ branches, inside }: Size): Size => ({ branches, inside: inside + 1 })

const standsAlone = (keyword: string, schema: JsonObject): boolean =>
  keyword in schema && Object.keys(schema).every((key) => key === keyword || !ENFORCED.has(key))

/**
 * Refuses a schema of too many subschemas or properties. Counting is far quicker than simplifying,
 * which finds the other faults, and what multiplies only when two schemas share a property.
 */
export function checkCounts(root: unknown, name: string): void {
  const [subschemas, properties] = [`subschemas in ${name}`, `properties in an object of ${name}`]
  const merged = new Map<unknown, Size>()
  const plain = new Set<unknown>() // These stay references, so their targets count once.

  const ofTarget = (reference: unknown, depth: number): Size => {
    if (!merged.has(reference)) {
      merged.set(reference, LEAF) // For a loop.
      merged.set(reference, ofSchema(targetOf(root, reference), depth))
    }
    return merged.get(reference) ?? LEAF
  }

  const ofChild = (schema: unknown, depth: number): Size => {
    if (!isObject(schema) || !standsAlone('$ref', schema)) return ofSchema(schema, depth)
    plain.add(schema.$ref)
    return LEAF
  }

  /** The named ones, and those that `rest` stands for, up to `wanted` in all. */
  const countChildren = (
    named: unknown[],
    wanted: number,
    rest: unknown,
    depth: number
  ): number => {
    const others = Math.max(wanted - named.length, rest ? 1 : 0)
    let sum = others && others * total(ofChild(rest, depth))
    for (const child of named) sum += total(ofChild(child, depth))
    return sum
  }

  const countProperties = (schema: JsonObject, depth: number): number => {
    const named = isObject(schema.properties) ? Object.values(schema.properties) : []
    checkLimit('schemaProperties', named.length, properties)
    const required = Array.isArray(schema.required) ? schema.required.length : 0
    return countChildren(named, required, schema.additionalProperties, depth)
  }

  const countItems = (schema: JsonObject, depth: number): number => {
    const { items, prefixItems, additionalItems, minItems } = schema
    const [tuple, rest] = Array.isArray(items) ? [items, additionalItems] : [prefixItems, items]
    if (!Array.isArray(tuple)) return countChildren([], 0, rest, depth)
    return countChildren(tuple, typeof minItems === 'number' ? minItems : 0, rest, depth)
  }

  const ofSchema = (schema: unknown, depth: number): Size => {
    if (!isObject(schema) || depth > limits.jsonDepth) return LEAF
    const { $ref, allOf = [] } = schema
    const next = depth + 1
    let size = { branches: 1, inside: countProperties(schema, next) + countItems(schema, next) }
    if ($ref !== undefined) size = both(size, asPart(ofTarget($ref, next)))
    for (const part of listOf(allOf)) size = both(size, asPart(ofSchema(part, next)))
    for (const keyword of ['anyOf', 'oneOf']) {
      const choice = schema[keyword]
      if (!Array.isArray(choice) || choice.length === 0) continue
      const isAlone = standsAlone(keyword, schema)
      const branches = choice
        .map((branch) => (isAlone ? ofChild(branch, next) : asPart(ofSchema(branch, next))))
        .reduce(either, NONE)
      size = both(isAlone ? size : asPart(size), branches)
    }
    checkLimit('schemaNodes', total(size), subschemas)
    return size
  }

  let sum = total(ofSchema(root, 0))
  // A Set's iterator also visits what is added meanwhile.
  for (const reference of plain) {
    sum += total(ofTarget(reference, 0))
    checkLimit('schemaNodes', sum, subschemas)
  }
}
