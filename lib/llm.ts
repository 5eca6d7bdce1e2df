import { LlmError } from './core/errors'
import type { Device } from './core/types'
import { type Diagnosis, doctor } from './doctor'
import type { FinetuneHandle } from './finetune/handle'
import { type FinetuneOptions, planFinetune } from './finetune/options'
import { type Inspection, inspect, readConversation } from './inspecting'
import { loadLlm } from './loading'
import { LocalModel } from './local-model'
import { binding } from './native/binding'
import {
  type DoctorOptions,
  type InspectOptions,
  type LlmOptions,
  readModelOptions
} from './options/model'
import type { SavedMessage, SavedTool } from './options/saved-messages'

/**
 * A language model on this device. Create it, call `load()`, and then call `run()` as often as you
 * like. `unload()` frees its memory.
 *
 * The methods return promises and never block the event loop, except for `Llm.devices()`. An idle
 * model does not keep the process alive, and a model that is garbage-collected frees its memory.
 *
 * @category Models
 */
export class Llm extends LocalModel {
  /** Checks the options, and throws if one is wrong. No file is touched until `load()`. */
  constructor(options: LlmOptions) {
    super(readModelOptions(options), { binding, load: loadLlm })
  }

  /**
   * Lists every device that a model can run on, with the CPU last. This method is synchronous, and
   * its first call waits for the GPU drivers to start.
   */
  static devices(): Device[] {
    const devices = JSON.parse(binding().devices())
    if (Array.isArray(devices)) return devices
    throw new LlmError('BACKEND_UNAVAILABLE', devices)
  }

  /**
   * [Checks and times each device](docs/backends.md#the-doctor). The result's `report` is text to
   * paste into a bug report.
   */
  static doctor(options?: DoctorOptions): Promise<Diagnosis> {
    return doctor(options)
  }

  /**
   * Says what a GGUF file is and [whether it fits in memory](docs/models.md#will-it-fit), without
   * loading it. `model` is what `files.model` takes. Only the file's header is read or downloaded.
   */
  static inspect(model: string | readonly string[], options?: InspectOptions): Promise<Inspection> {
    return inspect(model, options)
  }

  /**
   * Reads the conversation that is saved at `path`, with no model. The result is what `messages()`
   * would give.
   */
  static readConversation(path: string): Promise<(SavedMessage | SavedTool)[]> {
    return readConversation(path)
  }

  /** @internal For the server: gives later runs this much context, if it can. It reads no file. */
  grow(contextPerRun: number): Promise<boolean> {
    return this.lifecycle.required.grow(contextPerRun)
  }

  /**
   * [Trains a LoRA adapter](docs/finetuning.md) on the CPU. The promise resolves once the data and
   * any checkpoint have been read, and the handle then reports the progress. Runs fail with
   * `RUN_BUSY` until the training ends.
   */
  async finetune(options: FinetuneOptions): Promise<FinetuneHandle> {
    const plan = planFinetune(options)
    const { backend } = this.settings.loading
    if (backend !== 'auto' && backend !== 'cpu') {
      const message = `Training runs only on the CPU, and backend is '${backend}'. Leave it at 'auto'.`
      throw new LlmError('UNSUPPORTED', message)
    }
    const { readTrainingFile }: typeof import('./finetune/data') = require('./finetune/data')
    return this.lifecycle.required.finetune(plan, readTrainingFile)
  }

  /**
   * Stops finetuning, and resolves once a checkpoint is written. To [resume the
   * training](docs/finetuning.md#pausing), call `finetune` again with the same options.
   */
  async pause(): Promise<void> {
    await this.lifecycle.current?.pause().catch((error) => {
      if (error.code !== 'NOT_LOADED') throw error
    })
  }
}
