// Llm.doctor(): what each device does on this machine.
import { reasonOf } from './core/errors'
import { askNewEngine } from './inspecting'
import { loadLlm } from './loading'
import { LocalModel } from './local-model'
import { binding } from './native/binding'
import { type DoctorOptions, type ModelSettings, readDoctorOptions } from './options/model'
import { nativeLoadOptions } from './options/native-loading'
import type { DeviceFindings, Findings } from './protocol/loading'

/**
 * A short run of a model on one device. It has either a `problem`, which says why the model did not
 * run, or these measurements:
 *
 * - `model`: the model's architecture and quantization.
 * - `loadMs`: the milliseconds that the load took.
 * - `promptTokensPerSecond`, `tokensPerSecond`: the speed of reading a prompt, and of generating.
 * - `text`: what the model wrote at temperature 0. It should be much the same on every device.
 *
 * @category Devices and files
 */
export type ModelTrial =
  | { problem: string }
  | {
      model: string
      loadMs: number
      promptTokensPerSecond: number
      tokensPerSecond: number
      /** What the model wrote at temperature 0. */
      text: string
    }

/**
 * What `Llm.doctor()` has found out about one device.
 *
 * @category Devices and files
 */
export interface DeviceDiagnosis extends DeviceFindings {
  /**
   * A short run of the model on this device, if the doctor was given a model and the device has no
   * `problem`.
   */
  trial?: ModelTrial
}

/**
 * The result of `Llm.doctor()`.
 *
 * @category Devices and files
 */
export interface Diagnosis extends Findings {
  /** The version of thinkcap. */
  version: string
  /** The name and version of the JavaScript runtime. */
  runtime: string
  /** The findings for each device. */
  devices: DeviceDiagnosis[]
  /** All of the findings as text for a bug report. The text names no folder. */
  report: string
}

const PROMPT = `Here are some numbers, in order: ${Array.from({ length: 32 }, (_, i) => i + 1).join(', ')},`

declare const Bare: { version: string } | undefined

const runtime = (): string =>
  typeof Bare === 'undefined' ? `Node ${process.version}` : `Bare ${Bare.version}`

/** Leaves of each path only its last part. */
function withoutFolders(text: string, { paths }: ModelSettings): string {
  const shorter = paths.reduce(
    (rest, path) => rest.replaceAll(path, path.replace(/.*[\\/]/s, '')),
    text
  )
  return shorter.replace(/(?<![\w.])([A-Z]:)?[\\/][^:\n]*[\\/]/g, '')
}

async function tryModel(settings: ModelSettings): Promise<ModelTrial> {
  const model = new LocalModel(settings, { binding, load: loadLlm })
  const run = async (text: string) =>
    (await model.complete(text, { generationParams: { temp: 0, predict: 16 } })).result()
  try {
    const start = Date.now()
    await model.load()
    const loadMs = Date.now() - start
    await run(`- ${PROMPT}`) // A GPU compiles shaders the first time.
    const { text, stats } = await run(PROMPT)
    const { architecture, quantization, backend } = model.info ?? {}
    if (backend !== settings.loading.backend) return { problem: 'the GPU was lost while it ran' }
    const speeds = { promptTokensPerSecond: stats.ppTPS, tokensPerSecond: stats.TPS }
    return { model: `${architecture} ${quantization}`, loadMs, ...speeds, text }
  } catch (error) {
    return { problem: withoutFolders(reasonOf(error), settings) }
  } finally {
    await model.unload()
  }
}

function trialLines(trial: ModelTrial | undefined): string[] {
  if (trial === undefined) return []
  if ('problem' in trial) return [`The model does not run: ${trial.problem}`]
  const speeds = `${trial.promptTokensPerSecond.toFixed(0)} tokens/s of prompt, ${trial.tokensPerSecond.toFixed(1)} generated`
  return [
    `${trial.model}: loads in ${trial.loadMs} ms, ${speeds}`,
    `It counts on from 32: ${JSON.stringify(trial.text)}`
  ]
}

function deviceLines({ device, check, problem, ...found }: DeviceDiagnosis): string[] {
  const gigabytes = (bytes: number): string => (bytes / 1e9).toFixed(1)
  const details = [
    check && `Driver: ${found.driver}`,
    `Memory: ${gigabytes(device.freeMemory)} of ${gigabytes(device.memory)} GB free`,
    check === 'passed' && `Check: passed, in ${found.checkMs.toFixed(0)} ms`,
    problem
      ? `Problem: ${problem}`
      : `Q4_0 weights: ${found.gigabytesPerSecond.toFixed(1)} GB/s for one token, ${found.gigaflops.toFixed(0)} GFLOPS for a batch`,
    ...trialLines(found.trial)
  ]
  return [
    `${device.backend}: ${device.name}`,
    ...details.filter(Boolean).map((line) => `  ${line}`)
  ]
}

function reportOf(found: Omit<Diagnosis, 'report'>): string {
  return [
    `thinkcap ${found.version}, ${found.runtime}, ${found.system}, ${found.threads} threads`,
    ...found.devices.flatMap(deviceLines),
    ...found.missingBackends.map(({ backend, problem }) => `${backend}: not started: ${problem}`)
  ].join('\n')
}

export async function doctor(options: DoctorOptions | undefined): Promise<Diagnosis> {
  const settings = readDoctorOptions(options)
  const noFiles = { model_paths: [], draft_paths: [], projector_path: '', adapters: [] }
  const findings = await askNewEngine<Findings>({
    type: 'doctor',
    options: nativeLoadOptions(noFiles, settings.loading)
  })
  const devices: Diagnosis['devices'] = []
  for (const found of findings.devices) {
    const { backend } = found.device
    const main_gpu = String(devices.filter(({ device }) => device.backend === backend).length)
    const loading = { ctx_size: 512, ...settings.loading, backend, main_gpu, speculative: 'off' }
    const tries = settings.paths.length > 0 && found.problem === ''
    devices.push({
      ...found,
      problem: withoutFolders(found.problem, settings),
      ...(tries && { trial: await tryModel({ ...settings, loading }) })
    })
  }
  const missingBackends = findings.missingBackends.map(({ backend, problem }) => ({
    backend,
    problem: withoutFolders(problem, settings)
  }))
  const { version } = require('../../package.json')
  const found = { ...findings, version, runtime: runtime(), devices, missingBackends }
  return { ...found, report: reportOf(found) }
}
