// From flags to a loaded model.
import { show } from '../core/errors'
import { pull } from '../hub'
import { Llm } from '../llm'
import type { Config } from '../options/config'
import { isHubName } from '../options/hub-name'
import { readModelOptions } from '../options/model'
import { canonical } from '../options/table'
import { type Arguments, DEFAULT_MODEL, UsageError } from './arguments'
import { interruptible } from './interrupt'
import { downloadMeter } from './status'
import { note, print } from './terminal'

type Flags = Arguments['flags']

const modelOf = (flags: Flags): string =>
  flags.model ?? (process.env.THINKCAP_MODEL || DEFAULT_MODEL)

function pairOf(setting: string): [string, string] {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(setting) ?? []
  if (key !== undefined && value !== undefined) return [key, value]
  throw new UsageError(`Expected KEY=VALUE for --set but received ${show(setting)}.`)
}

export interface Session {
  model: Llm
  /** The most tokens of reasoning, if there is a cap. */
  cap: number | undefined
}

/** Checks the flags, and leaves the model unloaded. `defaults` yield to `--set`. */
export function sessionOf(flags: Flags, defaults: Config = {}): Session {
  const given = {
    ...Object.fromEntries((flags.set ?? []).map(pairOf)),
    ...(flags.budget !== undefined && { reasoning_budget: flags.budget }),
    ...(flags.system !== undefined && { system_prompt: flags.system }),
    ...(flags.template !== undefined && { chat_template: flags.template })
  }
  const keys = Object.keys(given).map(canonical)
  const usual = Object.entries({ reasoning_budget: 'auto', ...defaults })
  const config = { ...Object.fromEntries(usual.filter(([key]) => !keys.includes(key))), ...given }
  const logger = flags.quiet
    ? { error: note }
    : { error: note, warn: note, info: note, debug: note }
  const options = {
    files: { model: modelOf(flags), projectionModel: flags.projector },
    config,
    logger
  }
  const budget = readModelOptions(options).generation.reasoning_budget
  return {
    model: new Llm(options),
    cap: typeof budget === 'number' && budget > 0 ? budget : undefined
  }
}

export async function whileLoaded(
  model: Llm,
  flags: Flags,
  action: () => Promise<void> | void
): Promise<void> {
  await interruptible((signal) =>
    model.load({ signal, onDownload: flags.quiet ? undefined : downloadMeter() })
  )
  try {
    await action()
  } finally {
    await model.unload()
  }
}

/** `thinkcap pull` */
export async function download({ words, flags }: Arguments): Promise<void> {
  for (const word of words.length > 0 ? words : [modelOf(flags)]) {
    const name = isHubName(word) ? word : `hf:${word}`
    const options = { update: true, onProgress: flags.quiet ? undefined : downloadMeter() }
    print((await interruptible((signal) => pull(name, { ...options, signal }))).join('\n'))
  }
}
