// The content of a message: text, images and sounds. Native code takes a sound as one more image.
import { invalid, LlmError, show } from '../core/errors'
import { isObject, type JsonObject } from '../core/json'
import { checkLimit } from '../core/limits'
import type { NativeImage, NativeMessage } from '../protocol/chat'
import { path } from './kinds'
import { type Samples, wavOf } from './samples'

/**
 * An image or a sound: the bytes of its file, the path of its file, a `data:` URL, or a
 * microphone's samples.
 *
 * @category Prompts and runs
 */
export type Media = Uint8Array | ArrayBuffer | string | Samples

/**
 * One part of a message that mixes text with [images or sounds](docs/images.md). `image_url` and
 * `input_audio` are OpenAI's forms. The `url` must be a `data:` URL, and `data` is base64.
 *
 * @category Prompts and runs
 */
export type ContentPart =
  | { type: 'text'; text: string }
  | { type: 'media'; content: Media }
  | { type: 'image_url'; image_url: { url: string } }
  | { type: 'input_audio'; input_audio: { data: string; format?: string } }

/** Of the images in a prompt so far. */
export interface Tally {
  images: number
  bytes: number
}

const DATA_URL = /^data:[^,]{0,100};base64,/i

function bytesOf(value: unknown, name: string): Buffer | undefined {
  if (value instanceof ArrayBuffer) return Buffer.from(value)
  if (ArrayBuffer.isView(value))
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength)
  if (isObject(value) && 'samples' in value) return wavOf(value, name)
  if (typeof value !== 'string' || !DATA_URL.test(value)) return undefined
  checkLimit('imageBytes', Math.floor(0.75 * (value.length - 200)), 'bytes of images and sounds')
  return Buffer.from(value.slice(value.indexOf(',') + 1), 'base64')
}

function sourceOf(part: JsonObject, name: string): unknown {
  if (part.type === 'media') return part.content
  if (part.type === 'image_url') return Object(part.image_url).url
  const { data } = Object(part.input_audio)
  if (typeof data !== 'string') throw invalid('base64', `${name}.input_audio.data`, data)
  return DATA_URL.test(data) ? data : `data:;base64,${data}`
}

function readImage(part: JsonObject, text: string, name: string, tally: Tally): NativeImage {
  checkLimit('images', ++tally.images, 'images and sounds')
  const source = sourceOf(part, name)
  const bytes = bytesOf(source, name)
  if (bytes !== undefined) {
    tally.bytes += bytes.length
    checkLimit('imageBytes', tally.bytes, 'bytes of images and sounds')
    return { text, data: bytes.toString('base64') }
  }
  // An `image_url` may come from a remote client, so it never names a file.
  const file = part.type === 'media' ? path.parse(source, name) : undefined
  if (file !== undefined && file.length < 4096 && !/^\w{2,}:\/\//.test(file))
    return { text, path: file }
  const expected = "a file's bytes or path, or { samples, sampleRate },"
  throw invalid(part.type === 'media' ? expected : 'a data: URL', name, source)
}

const PART_FIELDS = new Map<unknown, string>([
  ['text', 'text'],
  ['media', 'content'],
  ['image_url', 'image_url'],
  ['input_audio', 'input_audio']
])

function isPartOfResult(part: unknown): boolean {
  if (!isObject(part)) return false
  const field = PART_FIELDS.get(part.type)
  const isPath = typeof part.content === 'string' && !DATA_URL.test(part.content)
  return field !== undefined && field in part && Object.keys(part).length === 2 && !isPath
}

/**
 * As opposed to a tool's result that happens to be a list. Rows with other fields are data, and so
 * is a path: a result may come from anywhere, and must not open a file.
 */
export function isListOfParts(content: unknown): boolean {
  return Array.isArray(content) && content.length > 0 && content.every(isPartOfResult)
}

export function readContent(
  content: unknown,
  name: string,
  tally: Tally
): Pick<NativeMessage, 'content' | 'images'> {
  if (typeof content === 'string') return { content, images: [] }
  if (!Array.isArray(content)) throw invalid('a string', name, content)
  checkLimit('messages', content.length, `parts in ${name}`)
  const images: NativeImage[] = []
  let texts: string[] = []
  for (const [index, part] of content.entries()) {
    const place = `${name}[${index}]`
    if (!isObject(part)) throw invalid("{ type: 'text', text }", place, part)
    if (part.type === 'media' || part.type === 'image_url' || part.type === 'input_audio') {
      images.push(readImage(part, texts.join('\n'), place, tally))
      texts = []
    } else if (part.type === 'text') {
      if (typeof part.text !== 'string') throw invalid('a string', `${place}.text`, part.text)
      texts.push(part.text)
    } else {
      const message = `${place} has the type ${show(part.type)}. Only text, images and sound are supported.`
      throw new LlmError('UNSUPPORTED', message)
    }
  }
  return { content: texts.join('\n'), images }
}

/** Makes one message of an image and the user's messages beside it, as templates want turns. */
export function joinImages(messages: NativeMessage[]): NativeMessage[] {
  const joined: NativeMessage[] = []
  for (const message of messages) {
    const last = joined.at(-1)
    const [first] = message.images
    const meetAtImage = first?.text === '' || (last?.content === '' && last.images.length > 0)
    if (last?.role !== 'user' || message.role !== 'user' || !meetAtImage) {
      joined.push(message)
      continue
    }
    if (first) first.text = last.content + first.text
    last.images.push(...message.images)
    last.content = message.content
  }
  return joined
}
