import { isObject, listOf } from '../core/json'
import { limits } from '../core/limits'
import { ENFORCED } from './keywords'
import { targetOf } from './references'

/**
 * How many subschemas there are, with merged references written out. Counting is far quicker than
 * simplifying, so too many are refused quickly. Other faults are left for the simplifier to report.
 */
export function countSubschemas(root: unknown): number {
  const byReference = new Map<unknown, number>()

  const countTarget = (reference: unknown, depth: number): number => {
    if (!byReference.has(reference)) {
      byReference.set(reference, 0) // For a loop.
      byReference.set(reference, count(targetOf(root, reference), depth, true))
    }
    return byReference.get(reference) ?? 0
  }

  const countAll = (parts: unknown, depth: number, isMerged = false): number =>
    listOf(parts).reduce((sum: number, part) => sum + count(part, depth, isMerged), 0)

  const count = (schema: unknown, depth: number, isMerged: boolean): number => {
    if (!isObject(schema) || depth > limits.jsonDepth) return 1
    const { $ref, allOf, anyOf, oneOf, items, prefixItems, properties } = schema
    let sum = 1
    if ($ref !== undefined) {
      // A plain reference stays one, and its target is met only once.
      const isPlain = !isMerged && Object.keys(schema).filter((key) => ENFORCED.has(key)).length < 2
      sum = isPlain ? 0 : 1 + countTarget($ref, depth + 1)
    }
    if (allOf) sum += countAll(allOf, depth + 1, true)
    if (isObject(properties)) sum += countAll(Object.values(properties), depth + 1)
    for (const parts of [anyOf, oneOf, items, prefixItems])
      if (parts) sum += countAll(parts, depth + 1)
    return sum
  }

  return count(root, 0, true)
}
