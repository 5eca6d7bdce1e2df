// From flags to a loaded model.
import { existsSync } from 'node:fs'
import { reasonOf, show } from '../core/errors'
import { isObject } from '../core/json'
import type { Logger } from '../core/logger'
import { Llm } from '../llm'
import type { Config } from '../options/config'
import type { GenerationParams } from '../options/generation'
import { type LlmOptions, readModelOptions } from '../options/model'
import { canonical } from '../options/table'
import { type Arguments, DEFAULT_MODEL, UsageError } from './arguments'
import { interruptible } from './interrupt'
import { downloadMeter } from './status'
import { note } from './terminal'

type Flags = Arguments['flags']

/** `owner/repo` needs no `hf:`, unless a file has that name. `models/m.gguf` is always a file. */
export function fileOrName(given: string): string {
  const isName = /^\w[\w.-]*\/\w[\w.-]*(?<!\.gguf)($|[:@])/i.test(given.trim())
  return isName && !existsSync(given) ? `hf:${given.trim()}` : given
}

export const modelOf = (flags: Flags): string =>
  fileOrName(flags.model ?? (process.env.THINKCAP_MODEL || DEFAULT_MODEL))

export const loggerOf = (flags: Flags): Logger =>
  flags.quiet ? { error: note } : { error: note, warn: note, info: note, debug: note }

function pairOf(setting: string): [string, string] {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(setting) ?? []
  if (key !== undefined && value !== undefined) return [key, value]
  throw new UsageError(`Expected KEY=VALUE for --set but received ${show(setting)}.`)
}

function configIn(json = '{}'): object {
  try {
    const config: unknown = JSON.parse(json)
    if (isObject(config)) return config
  } catch (error) {
    throw new UsageError(`--config: ${reasonOf(error)}`)
  }
  throw new UsageError(`Expected a JSON object for --config but received ${show(json)}.`)
}

export interface Session {
  model: Llm
  options: LlmOptions
  config: object
  /** Whether the user has said how long to think. */
  hasBudget: boolean
  /** The most tokens of reasoning, if there is a cap. */
  cap: number | undefined
  /** For each run on the loaded model. */
  generationParams(): GenerationParams
}

/** Checks the flags, and leaves the model unloaded. `defaults` yield to `--set`. */
export function sessionOf(flags: Flags, defaults: Config = {}): Session {
  const given = {
    ...configIn(flags.config),
    ...Object.fromEntries((flags.set ?? []).map(pairOf)),
    ...(flags.budget !== undefined && { reasoning_budget: flags.budget }),
    ...(flags.effort !== undefined && { reasoning_effort: flags.effort }),
    ...(flags['max-seconds'] !== undefined && { max_seconds: flags['max-seconds'] }),
    ...(flags.system !== undefined && { system_prompt: flags.system }),
    ...(flags['prompt-cache'] !== undefined && { promptCacheDir: flags['prompt-cache'] }),
    ...(flags.template !== undefined && { chat_template: flags.template })
  }
  const keys = Object.keys(given).map(canonical)
  const usual = Object.entries(defaults)
  const config = { ...Object.fromEntries(usual.filter(([key]) => !keys.includes(key))), ...given }
  const options = {
    files: {
      model: modelOf(flags),
      projectionModel: flags.projector && fileOrName(flags.projector)
    },
    config,
    logger: loggerOf(flags)
  }
  const { reasoning_budget: budget, reasoning_effort: effort } =
    readModelOptions(options).generation
  const model = new Llm(options)
  const hasBudget = (budget ?? effort) !== undefined
  return {
    model,
    options,
    hasBudget,
    config,
    cap: typeof budget === 'number' && budget > 0 ? budget : undefined,
    // A model that cannot reason would warn of a budget that the user never gave.
    generationParams: () =>
      !hasBudget && model.info?.reasoning ? { reasoning_budget: 'auto' } : {}
  }
}

export async function whileLoaded<Value>(
  model: Pick<Llm, 'load' | 'unload'>,
  flags: Flags,
  action: () => Promise<Value> | Value
): Promise<Value> {
  await interruptible((signal) =>
    model.load({ signal, onDownload: flags.quiet ? undefined : downloadMeter() })
  )
  try {
    return await action()
  } finally {
    await model.unload()
  }
}
