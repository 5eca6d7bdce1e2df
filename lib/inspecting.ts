// What can be asked of files without loading a model.
import { logTo } from './core/logger'
import { quantizationOf } from './loading'
import { binding } from './native/binding'
import { Engine } from './native/engine'
import type { Command } from './native/messages'
import { isHubName } from './options/hub-name'
import { checkedKey } from './options/kinds'
import { readInspectOptions } from './options/model'
import { nativeLoadOptions } from './options/native-loading'
import { promptOf, type SavedMessage, type SavedTool } from './options/saved-messages'
import type { Inspection } from './protocol/loading'

export type { Inspection }

export async function askNewEngine<Value>(command: Command): Promise<Value> {
  const engine = new Engine(binding(), logTo(undefined), () => {})
  try {
    return await engine.ask(command)
  } finally {
    await engine.close()
  }
}

export async function inspect(model: unknown, options: unknown): Promise<Inspection> {
  const { paths, projectorPath, hub, loading, signal } = readInspectOptions(model, options)
  const cleanUps: (() => void)[] = []
  const resolve = async (names: string[]): Promise<string[]> => {
    const found: string[] = []
    for (const name of names) {
      if (!isHubName(name)) {
        found.push(name)
        continue
      }
      const { headersOf } = require('./hub') as typeof import('./hub')
      const { paths, cleanUp } = await headersOf(name, { ...hub, signal })
      cleanUps.push(cleanUp)
      found.push(...paths)
    }
    return [...new Set(found)]
  }
  try {
    const model_paths = await resolve(paths)
    const [projector_path = ''] = await resolve(projectorPath ? [projectorPath] : [])
    const files = { model_paths, projector_path, draft_paths: [], adapters: [] }
    const found = await askNewEngine<Inspection>({
      type: 'inspect',
      options: nativeLoadOptions(files, loading)
    })
    return { ...found, quantization: quantizationOf(found.quantization) }
  } finally {
    for (const cleanUp of cleanUps) cleanUp()
  }
}

export async function readConversation(path: unknown): Promise<(SavedMessage | SavedTool)[]> {
  return promptOf(await askNewEngine({ type: 'read-conversation', path: checkedKey(path, 'path') }))
}
