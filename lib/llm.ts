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

/** A language model on this device. */
export class Llm extends LocalModel {
  /** Checks the options, and touches no file until `load()`. */
  constructor(options: LlmOptions) {
    super(readModelOptions(options), { binding, load: loadLlm })
  }

  /** Every usable device, the CPU last. */
  static devices(): Device[] {
    const devices = JSON.parse(binding().devices())
    if (Array.isArray(devices)) return devices
    throw new LlmError('BACKEND_UNAVAILABLE', devices)
  }

  /** Checks and times each device. `report` is text to paste into an issue. */
  static doctor(options?: DoctorOptions): Promise<Diagnosis> {
    return doctor(options)
  }

  /** What a file is, and what memory it will take. Of a name on the hub, it fetches only the header. */
  static inspect(
    model: LlmOptions['files']['model'],
    options?: InspectOptions
  ): Promise<Inspection> {
    return inspect(model, options)
  }

  /** What `messages` would give for a saved conversation, with no model. */
  static readConversation(path: string): Promise<(SavedMessage | SavedTool)[]> {
    return readConversation(path)
  }

  /** @internal For the server: gives later runs this much context, if it can. It reads no file. */
  grow(contextPerRun: number): Promise<boolean> {
    return this.lifecycle.required.grow(contextPerRun)
  }

  /** Trains a LoRA adapter. Resolves once the data and any checkpoint have been read. */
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

  /** Stops finetuning, and resolves once its checkpoint is written. The same call resumes it. */
  async pause(): Promise<void> {
    await this.lifecycle.current?.pause().catch((error) => {
      if (error.code !== 'NOT_LOADED') throw error
    })
  }
}
