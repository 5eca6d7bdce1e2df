// From the result of an MCP tool to what a tool of `act` returns or throws.
import { contentParts } from '../act/results'
import { type JsonObject, listOf } from '../core/json'
import type { ContentPart } from '../options/content'

const textPart = (text: unknown): ContentPart => ({ type: 'text', text: String(text) })

/** Always as a `data:` URL, so that no server can name a file. */
const mediaPart = (data: unknown): ContentPart => ({
  type: 'media',
  content: `data:;base64,${data}`
})

function resourcePart({ text, blob, mimeType, uri }: JsonObject): ContentPart {
  if (typeof text === 'string') return textPart(text)
  if (/^(image|audio)\//.test(String(mimeType))) return mediaPart(blob)
  return textPart(`[A file that cannot be shown: ${uri}]`)
}

function partOf(block: JsonObject): ContentPart {
  if (block.type === 'text') return textPart(block.text)
  if (block.type === 'image' || block.type === 'audio') return mediaPart(block.data)
  if (block.type === 'resource') return resourcePart(Object(block.resource))
  return textPart(JSON.stringify(block)) // Such as a link to a resource.
}

export function unwrapped(result: unknown): unknown {
  const { content, structuredContent, isError } = Object(result)
  const parts = listOf(content ?? []).map((block) => partOf(Object(block)))
  const texts = parts.flatMap((part) => (part.type === 'text' ? part.text : []))
  // A server should repeat its structured content as text, but need not.
  if (texts.length === 0 && structuredContent !== undefined) {
    texts.push(JSON.stringify(structuredContent))
    parts.push(textPart(texts[0]))
  }
  if (isError) throw new Error(texts.join('\n'))
  if (parts.length === 0) return undefined
  return texts.length === parts.length ? texts.join('\n') : contentParts(parts)
}
