import * as hub from '../hub'
import { withPrefix } from '../options/hub-name'
import { type Arguments, UsageError } from './arguments'
import { note, print } from './terminal'

export async function list({ flags }: Arguments): Promise<void> {
  const models = await hub.list()
  if (flags.json) return print(JSON.stringify(models))
  if (models.length === 0) note('No model has been downloaded.')
  const width = Math.max(0, ...models.map(({ name }) => name.length))
  for (const { name, bytes } of models)
    print(`${name.padEnd(width)}  ${`${Math.ceil(bytes / 1e6)}`.padStart(6)} MB`)
}

export async function rm({ words, flags }: Arguments): Promise<void> {
  if (words.length === 0) throw new UsageError('Expected the name of a model. See `thinkcap list`.')
  for (const word of words) {
    const paths = await hub.remove(withPrefix(word))
    if (!flags.quiet) for (const path of paths) note(`Removed ${path}`)
  }
}
