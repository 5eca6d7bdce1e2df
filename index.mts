import './index.js'

export type * from './lib/api.js'
export { contentParts, Embedder, Llm, Llm as default, LlmError, limits, tool } from './lib/api.js'
