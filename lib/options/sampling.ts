// The sampling defaults of a loaded model. `config` overrides the model's file, which overrides
// ours.
import { show } from '../core/errors'
import type { Sampling } from '../core/types'
import { GENERATION, type GenerationValues } from './generation'

/** Our keys, by their names after `general.sampling.` in a GGUF file. */
const GGUF_KEYS = new Map<string, keyof Sampling>([
  ['temp', 'temp'],
  ['top_k', 'top_k'],
  ['top_p', 'top_p'],
  ['min_p', 'min_p'],
  ['penalty_repeat', 'repeat_penalty'],
  ['penalty_last_n', 'repeat_last_n']
])

const KEYS = [...GGUF_KEYS.values(), 'presence_penalty', 'frequency_penalty'] as const

/** A value of the file's that cannot be used gets a warning, and never stops the load. */
export function samplingDefaults(
  recommended: Record<string, string>,
  config: GenerationValues
): { sampling: Sampling; warnings: string[] } {
  const fromFile: Partial<Record<keyof Sampling, number>> = {}
  const warnings: string[] = []
  for (const [name, text] of Object.entries(recommended)) {
    const key = GGUF_KEYS.get(name)
    const value = key && GENERATION[key].kind.parse(text, name)
    if (key !== undefined && value !== undefined) {
      fromFile[key] = value
    } else {
      const cause = key ? `expected ${GENERATION[key].kind.expects}` : 'there is no such setting'
      warnings.push(`The model's general.sampling.${name} of ${show(text)} is not used: ${cause}.`)
    }
  }
  const entries = KEYS.map((key) => [key, config[key] ?? fromFile[key] ?? GENERATION[key].default])
  return { sampling: Object.freeze(Object.fromEntries(entries)), warnings }
}
