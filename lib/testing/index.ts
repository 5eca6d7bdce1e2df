// thinkcap/testing: a model for an app's tests. Nothing here loads native code or a runtime's modules.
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
import { type Reply, type Request, type Script, scriptOf } from './script'

export { contentParts } from '../act/results'
export { tool } from '../act/tools'
export type { ChatModel } from '../chat-model'
export { LlmError } from '../core/errors'
export type { Reply, Request, Script }

export interface ScriptOptions {
  /** As for `Llm`. The reasoning budget and `predict` count words. */
  config?: Config | undefined
  logger?: Logger | undefined
  /** Milliseconds before each word. By default it needs no timers. */
  delay?: number | undefined
}

/** It differs from `Llm` only in its engine, so options, responses and errors are the real ones. */
class ScriptedModel extends LocalModel {
  /** For each run so far: the whole conversation that the model was given, and its tools. */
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

/** A `ChatModel` that gives these replies in turn, word by word. */
export function scriptedModel(replies: Script, options: ScriptOptions = {}): ScriptedModel {
  return new ScriptedModel(replies, options)
}
