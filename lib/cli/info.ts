import type { Device, EmbedderInfo, ModelInfo } from '../core/types'
import { Embedder } from '../embedder'
import { files, isDownloaded, type RepositoryFile } from '../hub'
import type { Inspection } from '../inspecting'
import { Llm } from '../llm'
import { isHubName, parseName } from '../options/hub-name'
import { canonical } from '../options/table'
import type { MemoryEstimate } from '../protocol/loading'
import type { Arguments } from './arguments'
import { fileOrName, loggerOf, modelOf, sessionOf, whileLoaded } from './model'
import { print } from './terminal'

const row = (name: string, value: string): string => `  ${name.padEnd(16)}${value}`

const gigabytes = (bytes: number): string => `${(bytes / 1e9).toFixed(bytes < 1e9 ? 2 : 1)} GB`

function deviceRow({ backend, name, kind, memory }: Device): string {
  const details = [name, kind !== 'cpu' && kind, memory > 0 && gigabytes(memory)]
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

function modelRows({
  name,
  parameters,
  bytes,
  ...rest
}: ModelInfo | EmbedderInfo | Omit<Inspection, 'memory'>): string[] {
  const heading = settingRows({ name, size: sizeOf(parameters, bytes) })
  return [...heading, ...('sampling' in rest ? chatRows(rest) : settingRows(rest))]
}

const verdictOn = (fits: boolean): string => (fits ? 'fits' : 'does not fit')

function memoryRow({ needed, available, fits }: MemoryEstimate): string {
  const amounts = `${gigabytes(needed)} with a full context, of ${gigabytes(available)} available`
  return row('memory', `${amounts}: ${verdictOn(fits)}`)
}

type Flags = Arguments['flags']
type FittedFile = RepositoryFile & { memory: MemoryEstimate }

function fileRow({ quantization, file, bytes, memory }: FittedFile): string {
  const sizes = `${gigabytes(bytes)}, needs ${gigabytes(memory.needed)}`
  return row(quantization, `${verdictOn(memory.fits).padEnd(14)}${sizes.padEnd(25)}${file}`)
}

/** One header stands for all, as the files differ only in the size of their weights. */
async function fittedFiles(repository: string, config: object): Promise<FittedFile[]> {
  const all = await files(repository)
  if (all[0] === undefined) return []
  const isSized = Object.keys(config).some((key) => canonical(key) === canonical('ctx_size'))
  const sized = isSized ? config : { ...config, ctx_size: 4096 }
  const { memory, bytes } = await Llm.inspect(all[0].name, { config: sized })
  return all.map((file) => {
    const needed = memory.needed - bytes + file.bytes
    return { ...file, memory: { ...memory, needed, fits: needed <= memory.available } }
  })
}

/** What only a load can tell. Null for a file that is no model, does not fit, or is not here. */
async function loadedInfo(
  { kind, memory }: Inspection,
  flags: Flags
): Promise<ModelInfo | EmbedderInfo | null> {
  const name = modelOf(flags)
  const isEmbedder = kind === 'embedding' || kind === 'reranker'
  const isHere = !isHubName(name) || isDownloaded(name)
  if (!isHere || !memory.fits || !(isEmbedder || kind === 'chat')) return null
  const { model: chat, config } = sessionOf(flags)
  const model = isEmbedder
    ? new Embedder({ files: { model: name }, config, logger: loggerOf(flags) })
    : chat
  return whileLoaded(model, flags, () => model.info)
}

async function describe(flags: Flags): Promise<{ lines: string[]; json: object }> {
  if (flags.model === undefined) return { lines: [], json: { model: null } }
  const name = modelOf(flags)
  const { config } = sessionOf(flags)
  const isRepository = isHubName(name) && parseName(name).choice === ''
  const unlisted = (error: unknown): never[] => {
    if (isDownloaded(name)) return [] // It is still described offline.
    throw error
  }
  const listed = isRepository ? await fittedFiles(name, config).catch(unlisted) : []
  const fileLines = listed.length > 0 ? ['', 'Files', ...listed.map(fileRow)] : []
  if (listed.length > 0 && !isDownloaded(name))
    return { lines: fileLines, json: { model: null, files: listed } }

  const projectionModel = flags.projector && fileOrName(flags.projector)
  const inspection = await Llm.inspect(name, { config, projectionModel })
  const { memory, ...facts } = inspection
  const model = { ...facts, ...(await loadedInfo(inspection, flags)) }
  return {
    lines: ['', 'Model', ...modelRows(model), memoryRow(memory), ...fileLines],
    json: { model: { ...model, memory }, ...(isRepository && { files: listed }) }
  }
}

export async function info({ words, flags }: Arguments): Promise<void> {
  const { lines, json } = await describe({ ...flags, model: words[0] ?? flags.model })
  const devices = Llm.devices()
  const text = ['Devices', ...devices.map(deviceRow), ...lines].join('\n')
  print(flags.json ? JSON.stringify({ devices, ...json }) : text)
}
