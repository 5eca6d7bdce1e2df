import { reasonOf } from '../core/errors'
import type { Device, EmbedderInfo, ModelInfo } from '../core/types'
import { Embedder } from '../embedder'
import { Llm } from '../llm'
import type { Arguments } from './arguments'
import { loggerOf, modelOf, sessionOf, whileLoaded } from './model'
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

function settingRows(settings: object): string[] {
  return Object.entries(settings).map(([name, value]) => row(name, String(value) || 'none'))
}

function chatRows(model: Omit<ModelInfo, 'name' | 'parameters' | 'bytes'>): string[] {
  const { reasoning, tools, sampling, quantization, trainedContext, ...settings } = model
  const opener = reasoning?.forcedOpen ? 'the template' : 'the model'
  const tags = reasoning && `${reasoning.startTag} ${reasoning.endTag}, opened by ${opener}`
  const samplers = Object.entries(sampling).map((entry) => entry.join(' '))
  return settingRows({
    quantization,
    trainedContext,
    reasoning: tags ?? 'none found, so a budget is likely to do nothing',
    tools: tools ? 'supported' : 'not supported',
    sampling: samplers.join(', '),
    ...settings
  })
}

function modelRows({ name, parameters, bytes, ...rest }: ModelInfo | EmbedderInfo): string[] {
  const heading = settingRows({ name, size: sizeOf(parameters, bytes) })
  return [...heading, ...('sampling' in rest ? chatRows(rest) : settingRows(rest))]
}

export async function info({ words, flags: given }: Arguments): Promise<void> {
  const flags = { ...given, model: words[0] ?? given.model }
  const report = (model: ModelInfo | EmbedderInfo | null): void => {
    const devices = Llm.devices()
    const lines = ['Devices', ...devices.map(deviceRow)]
    if (model) lines.push('', 'Model', ...modelRows(model))
    print(flags.json ? JSON.stringify({ devices, model }) : lines.join('\n'))
  }
  if (flags.model === undefined) return report(null)
  const { model, config } = sessionOf(flags)
  try {
    await whileLoaded(model, flags, () => report(model.info))
  } catch (error) {
    if (!/load it with Embedder/.test(reasonOf(error))) throw error
    const embedder = new Embedder({
      files: { model: modelOf(flags) },
      config,
      logger: loggerOf(flags)
    })
    await whileLoaded(embedder, flags, () => report(embedder.info))
  }
}
