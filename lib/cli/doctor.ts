import { Llm } from '../llm'
import type { Arguments } from './arguments'
import { modelOf, sessionOf } from './model'
import { print } from './terminal'

export async function doctor({ flags }: Arguments): Promise<void> {
  const model = flags.model === undefined ? undefined : modelOf(flags)
  const found = await Llm.doctor({ model, config: sessionOf(flags).config })
  print(flags.json ? JSON.stringify(found) : found.report)
}
