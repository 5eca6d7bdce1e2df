// How long it takes to refuse input past each limit.
const { limits } = require('../..')
const { load } = require('../lib/models')
const { report, usage } = require('./watch')

/** @type {<Item>(length: number, item: (index: number) => Item) => Item[]} */
const many = (length, item) => Array.from({ length }, (_, index) => item(index))

/** @type {(depth: number) => object} */
const nested = (depth) => (depth === 0 ? {} : { type: 'array', items: nested(depth - 1) })

/** @type {(count: number, each: (index: number) => unknown) => object} */
const object = (count, each) => ({ type: 'object', properties: { ...many(count, each) } })

const WIDE = object(150, () => ({ type: 'string', pattern: '^\\d+$' }))

/** @param {unknown} content */
const image = (content) => ({ role: 'user', type: 'media', content })

/** @type {Record<string, () => [prompt: unknown, params?: object]>} */
const INPUTS = {
  promptLength: () => ['x'.repeat(10 * limits.promptLength)],
  'promptLength, in parts': () => {
    const content = many(100, () => ({ type: 'text', text: 'hello' }))
    return [many(9000, () => ({ role: 'user', content }))]
  },
  'promptLength, in tools': () => {
    const parameters = object(20, () => WIDE)
    return [many(500, (i) => ({ type: 'function', name: `f${i}`, parameters }))]
  },
  'promptLength, in calls': () => {
    const call = { name: 'f', arguments: { rows: many(100, (id) => ({ id })) } }
    return [many(9000, () => ({ role: 'assistant', tool_calls: [call] }))]
  },
  messages: () => [many(10 * limits.messages, () => ({ role: 'user', content: 'x' }))],
  tools: () => [many(10 * limits.tools, (i) => ({ type: 'function', name: `f${i}` }))],
  queueLength: () => [many(10 * limits.queueLength, () => 'x')],
  images: () => [many(10 * limits.images, () => image(new Uint8Array(9)))],
  imageBytes: () => [[image(new Uint8Array(4 * limits.imageBytes))]],
  stopStrings: () => ['x', { stop: many(10 * limits.stopStrings, String) }],
  stopStringLength: () => ['x', { stop: 'x'.repeat(1e7) }],
  logitBiases: () => ['x', { logit_bias: many(2 * limits.logitBiases, (i) => [i, 1]) }],
  sourceLength: () => ['x', { json_schema: { enum: many(limits.sourceLength, String) } }],
  jsonDepth: () => ['x', { json_schema: nested(5000) }],
  schemaNodes: () => ['x', { json_schema: object(100, () => WIDE) }],
  'schemaNodes, in definitions': () => {
    const $defs = { ...many(100, () => WIDE) }
    return ['x', { json_schema: { ...object(100, (i) => ({ $ref: `#/$defs/${i}` })), $defs } }]
  },
  'schemaNodes, shared by branches': () => {
    const anyOf = many(100, (i) => ({ required: [i] }))
    return ['x', { json_schema: { ...WIDE, anyOf } }]
  },
  'schemaNodes, multiplied out': () => {
    const pair = (/** @type {number} */ i) => ({
      anyOf: many(2, (j) => ({ required: [`${i}-${j}`] }))
    })
    return ['x', { json_schema: { type: 'object', allOf: many(40, pair) } }]
  },
  'schemaNodes, through $ref': () => {
    const twice = (/** @type {number} */ i) => ({
      allOf: many(2, () => ({ $ref: `#/$defs/${i + 1}` }))
    })
    return ['x', { json_schema: { $ref: '#/$defs/0', $defs: { ...many(30, twice), 30: {} } } }]
  },
  schemaProperties: () => ['x', { json_schema: object(10 * limits.schemaProperties, () => ({})) }]
}

/** @param {string} folder */
module.exports = async function refusals(folder) {
  const model = await load(`${folder}/llama.gguf`, { predict: 1 })
  for (const [limit, make] of Object.entries(INPUTS)) {
    const [prompt, generationParams] = make()
    await usage() // So that collecting the last input is not timed.
    const start = performance.now()
    const { code, message } = await model
      .run(Object(prompt).valueOf(), { generationParams })
      .catch((error) => error)
    const time = performance.now() - start
    report(
      message?.includes(`limits.${limit.split(',')[0]}`) && time < 100,
      `Past ${limit}: ${code} in ${time.toFixed(1)} ms`
    )
  }
  await model.unload()
}
