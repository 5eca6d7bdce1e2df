import type { Device, ModelInfo } from '../core/types'
import { Llm } from '../llm'
import type { Arguments } from './arguments'
import { sessionOf, whileLoaded } from './model'
import { print } from './terminal'

const row = (name: string, value: string): string => `  ${name.padEnd(16)}${value}`

function deviceRow({ backend, name, kind, memory }: Device): string {
  const details = [name, kind !== 'cpu' && kind, memory > 0 && `${(memory / 1e9).toFixed(1)} GB`]
  return row(backend, details.filter(Boolean).join(', '))
}

function sizeOf(parameters: number, bytes: number): string {
  const short = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })
  return `${short.format(parameters)} parameters, ${(bytes / 1e6).toFixed(0)} MB`
}

function modelRows(model: ModelInfo): string[] {
  const { name, parameters, bytes, quantization, trainedContext, ...rest } = model
  const { reasoning, tools, sampling, ...settings } = rest
  const opener = reasoning?.forcedOpen ? 'the template' : 'the model'
  const tags = reasoning && `${reasoning.startTag} ${reasoning.endTag}, opened by ${opener}`
  return [
    row('name', name || 'none'),
    row('size', sizeOf(parameters, bytes)),
    row('quantization', quantization),
    row('trainedContext', `${trainedContext}`),
    row('reasoning', tags ?? 'none found, so a budget is likely to do nothing'),
    row('tools', tools ? 'supported' : 'not supported'),
    row(
      'sampling',
      Object.entries(sampling)
        .map((entry) => entry.join(' '))
        .join(', ')
    ),
    ...Object.entries(settings).map(([name, value]) => row(name, String(value) || 'none'))
  ]
}

export async function info({ words, flags: given }: Arguments): Promise<void> {
  const flags = { ...given, model: words[0] ?? given.model }
  const report = (model: ModelInfo | null): void => {
    const devices = Llm.devices()
    const lines = ['Devices', ...devices.map(deviceRow)]
    if (model) lines.push('', 'Model', ...modelRows(model))
    print(flags.json ? JSON.stringify({ devices, model }) : lines.join('\n'))
  }
  if (flags.model === undefined) return report(null)
  const { model } = sessionOf(flags)
  await whileLoaded(model, flags, () => report(model.info))
}
