// thinkcap/worklet: a model across a stream. Nothing here loads native code or a runtime's modules.
export { contentParts } from '../act/results'
export { tool } from '../act/tools'
export type { ChatModel } from '../chat-model'
export { LlmError } from '../core/errors'
export type { Duplex } from './channel'
export { connect, type RemoteLlm } from './client'
export { serve } from './server'
