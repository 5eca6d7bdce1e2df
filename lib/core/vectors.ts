import { invalid } from './errors'

/** For models that are trained so that a vector's first dimensions matter most (Matryoshka). */
export function shortened(vector: Float32Array, dimensions = vector.length): Float32Array {
  if (dimensions === vector.length) return vector
  if (!Number.isInteger(dimensions) || dimensions < 1 || dimensions > vector.length) {
    throw invalid(`a whole number from 1 to ${vector.length}`, 'dimensions', dimensions)
  }
  const start = vector.slice(0, dimensions)
  const length = Math.hypot(...start) || 1
  return start.map((value) => value / length)
}
