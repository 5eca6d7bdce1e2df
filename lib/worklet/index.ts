/**
 * Lets an app use a model that runs at the other end of a stream, such as in a Bare worklet on a
 * phone. This entry point loads no native code and none of the runtime's modules. See
 * [a model in a worklet](docs/worklet.md).
 *
 * @module worklet
 */

export { contentParts } from '../act/results'
export { tool } from '../act/tools'
export type { ChatModel } from '../chat-model'
export { LlmError } from '../core/errors'
export type { Duplex } from './channel'
export { connect, type RemoteLlm } from './client'
export { serve } from './server'
