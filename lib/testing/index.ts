/**
 * Gives an app's tests a model whose replies are scripted. This entry point loads no native code
 * and none of the runtime's modules. See [testing an app](docs/testing.md).
 *
 * @module testing
 */

import { invalid } from '../core/errors'
import { isObject } from '../core/json'
import type { Logger } from '../core/logger'
import { LocalModel } from '../local-model'
import type { Config } from '../options/config'
import { integer } from '../options/kinds'
import { readModelOptions } from '../options/model'
import { samplingDefaults } from '../options/sampling'
import { INFO, ScriptedEngine } from './engine'
import { ScriptedFiles } from './files'
import { type Reply, type Request, type Script, type ScriptedCall, scriptOf } from './script'

export { contentParts } from '../act/results'
export { tool } from '../act/tools'
export type { ChatModel } from '../chat-model'
export { LlmError } from '../core/errors'
export type { Reply, Request, Script, ScriptedCall }

/** The options of {@link scriptedModel}. */
export interface ScriptOptions {
  /**
   * The same settings as an `Llm` takes. The reasoning budget and `predict` count words in place of
   * tokens.
   */
  config?: Config | undefined
  /** Receives warnings and other log messages. */
  logger?: Logger | undefined
  /**
   * The milliseconds to wait before each word. By default there is no wait, and the model uses no
   * timers.
   */
  delay?: number | undefined
}

/**
 * The model that {@link scriptedModel} gives. Only its engine differs from an `Llm`'s, so its
 * options, responses and errors are the real ones.
 */
class ScriptedModel extends LocalModel {
  /** What the model was given in each run so far. */
  readonly requests: Request[]

  /** @internal */
  constructor(script: Script, options: ScriptOptions) {
    if (!isObject(options)) throw invalid('an object', "scriptedModel's options", options)
    const { delay: given = 0, ...rest } = options
    const delay = integer(0).parse(given, 'delay')
    if (delay === undefined) throw invalid('milliseconds', 'delay', given)
    const settings = readModelOptions({ ...rest, files: { model: 'scripted' } })
    const requests: Request[] = []
    const next = scriptOf(script)
    const shared = {
      delay,
      files: new ScriptedFiles(),
      replyTo(request: Request): Reply | Promise<Reply> {
        requests.push(request)
        return next(request)
      }
    }
    super(settings, {
      binding: () => new ScriptedEngine(shared),
      async load(_engine, { generation, loading }, { onProgress }) {
        onProgress?.(1)
        const { sampling } = samplingDefaults({}, generation)
        return { info: { ...INFO, tools: loading.tools, sampling }, templateNames: undefined }
      }
    })
    this.requests = requests
  }
}

export type { ScriptedModel }

/**
 * Makes a `ChatModel` that gives the scripted replies in turn, word by word. Call `load()` on it
 * first, as on a real model.
 */
export function scriptedModel(replies: Script, options: ScriptOptions = {}): ScriptedModel {
  return new ScriptedModel(replies, options)
}
