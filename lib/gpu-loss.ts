import type { Log } from './core/logger'
import type { EmbedderInfo, ModelInfo } from './core/types'
import type { GpuLost } from './protocol/loading'

/** Warns that a model's GPU has failed, and gives its `info` as it is from now on. */
export function afterGpuLoss<Info extends ModelInfo | EmbedderInfo>(
  info: Info,
  { cpu }: GpuLost,
  log: Log
): Info {
  const place = cpu ? 'on the CPU, until it is loaded again' : 'in a new context'
  log('warn', `${info.device} has failed. The model continues ${place}.`)
  if (!cpu) return info
  return { ...info, backend: 'cpu', device: cpu, gpuLayers: 0, gpuCheck: 'failed', gpus: [] }
}
