import { LlmError } from './errors'

/**
 * The [limits](docs/api.md#limits) on input. Input past a limit is refused with `LIMIT_EXCEEDED`
 * before the model sees it.
 *
 * @category Errors and limits
 */
export const limits = Object.freeze({
  /** The most characters in one prompt with its tools, or in any other text to tokenize. */
  promptLength: 4_000_000,
  /** The most messages in one prompt. */
  messages: 10_000,
  /** The most tools in one prompt. */
  tools: 512,
  /** The most choices in one call of `choose`. */
  choices: 2048,
  /** The most texts in one call of `embed` or `rank`. */
  texts: 10_000,
  /** The most unfinished runs on one model, whether they have started or are waiting. */
  queueLength: 4096,
  /** The most images and sounds in one prompt. */
  images: 64,
  /**
   * The most bytes in the file of one image or sound. The limit also applies to the total of those
   * that a prompt holds as bytes.
   */
  imageBytes: 50_000_000,
  /** The most pixels in one image. */
  imagePixels: 64_000_000,
  /**
   * The most pixels in a baseline JPEG or a lossy, opaque WebP. These formats are read row by row,
   * so this limit replaces `imagePixels`.
   */
  photoPixels: 256_000_000,
  /** The most seconds in one sound. */
  soundSeconds: 1800,
  /** The most LoRA adapters on one model. */
  adapters: 16,
  /** The most bytes in a file of training data. */
  datasetBytes: 256_000_000,
  /** The most stop strings in one run. */
  stopStrings: 64,
  /** The most characters in one stop string. */
  stopStringLength: 256,
  /** The most entries in `logit_bias`. */
  logitBiases: 300_000,
  /**
   * The most characters in a grammar, a chat template or a schema's JSON. A schema is measured both
   * before and after it is expanded.
   */
  sourceLength: 1_000_000,
  /** The most levels of nesting in a schema or in a tool call's arguments. */
  jsonDepth: 64,
  /** The most subschemas in one schema, once `allOf` and `anyOf` are expanded. */
  schemaNodes: 10_000,
  /** The most properties of one object in a schema. */
  schemaProperties: 256
})

export function checkLimit(limit: keyof typeof limits, found: number, what: string): void {
  if (found <= limits[limit]) return
  throw new LlmError(
    'LIMIT_EXCEEDED',
    `Expected at most ${limits[limit]} ${what} but received ${found} (limits.${limit}).`
  )
}
