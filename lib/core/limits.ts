import { LlmError } from './errors'

/** Input past one of these is refused with `LIMIT_EXCEEDED`, before the model sees it. */
export const limits = Object.freeze({
  /** Characters in one prompt, its tools included, or in any other text to tokenize. */
  promptLength: 4_000_000,
  /** Messages in one prompt. */
  messages: 10_000,
  /** Tools in one prompt. */
  tools: 512,
  /** Choices in one call of `choose`. */
  choices: 2048,
  /** Texts in one call of `embed` or `rank`. */
  texts: 10_000,
  /** Runs that are started or waiting, on one model. */
  queueLength: 4096,
  /** Images and sounds in one prompt. */
  images: 64,
  /** Bytes in the file of one image or sound, and in all those that a prompt holds as bytes. */
  imageBytes: 50_000_000,
  imagePixels: 64_000_000,
  /** In place of `imagePixels`, for a baseline JPEG or a lossy WebP, which is read row by row. */
  photoPixels: 256_000_000,
  /** Of one sound. */
  soundSeconds: 1800,
  adapters: 16,
  /** Bytes in a file of training data. */
  datasetBytes: 256_000_000,
  stopStrings: 64,
  stopStringLength: 256,
  logitBiases: 300_000,
  /**
   * Characters in a grammar, a chat template, or one schema as JSON, before and after expanding it.
   */
  sourceLength: 1_000_000,
  /** Levels of nesting in a schema or in a tool call's arguments. */
  jsonDepth: 64,
  /** Subschemas in one schema, once `allOf` and `anyOf` are expanded. */
  schemaNodes: 10_000,
  /** Properties of one object in a schema. */
  schemaProperties: 256
})

export function checkLimit(limit: keyof typeof limits, found: number, what: string): void {
  if (found <= limits[limit]) return
  throw new LlmError(
    'LIMIT_EXCEEDED',
    `Expected at most ${limits[limit]} ${what} but received ${found} (limits.${limit}).`
  )
}
