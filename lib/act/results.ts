// From what a tool returns or throws to what the model is given.
import { dataAsJson } from '../core/data-json'
import { invalid, reasonOf } from '../core/errors'
import { checkLimit } from '../core/limits'
import { type ContentPart, isListOfParts } from '../options/content'

/** Registered, so that a tool may come from another copy of this package. */
const PARTS: unique symbol = Symbol.for('thinkcap.contentParts')

export interface ContentParts {
  [PARTS]: ContentPart[]
}

/**
 * Wraps a tool's result so that the model gets it as text, images and sounds. Return the wrapped
 * value from `execute`. A list that is not wrapped counts as data, and goes to the model as JSON.
 * An image or a sound must be bytes or a `data:` URL here, and not a path.
 *
 * @category Tools
 */
export function contentParts(parts: readonly ContentPart[]): ContentParts {
  if (isListOfParts(parts)) return { [PARTS]: [...parts] }
  throw invalid(
    'a list of text parts, and of images or sounds as bytes or data: URLs',
    'the parts',
    parts
  )
}

/** It never throws, as the tool has done its work, and must not seem to have failed. */
export function contentOf(value: unknown): string | ContentPart[] {
  try {
    const content =
      typeof value === 'string' ? value : (Object(value)[PARTS] ?? dataAsJson(value, 'a result'))
    if (typeof content === 'string')
      checkLimit('promptLength', content.length, 'characters in a result')
    return content ?? 'Done.'
  } catch (error) {
    return `The tool has run, but its result cannot be shown: ${reasonOf(error)}`
  }
}

/** For parts that the model cannot take. Kept as they are, they would fail every later turn. */
export function withoutImages(parts: ContentPart[], error: unknown): string {
  const texts = parts.flatMap((part) => (part.type === 'text' ? part.text : []))
  return contentOf(
    [...texts, `Its images or sounds cannot be shown: ${reasonOf(error)}`].join('\n')
  ) as string
}

export function failureText(error: unknown): string {
  try {
    const text = typeof error === 'string' ? error : Object(error).message
    if (typeof text === 'string') return text || 'It failed.'
    return `It failed: ${dataAsJson(error ?? null, 'an error')}`
  } catch {
    return 'It failed.'
  }
}
