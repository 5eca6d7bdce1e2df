import * as hub from '../hub'
import { waitMessage } from '../options/hub'
import { withPrefix } from '../options/hub-name'
import type { Arguments } from './arguments'
import { interruptible } from './interrupt'
import { modelOf } from './model'
import { downloadMeter } from './status'
import { note, print } from './terminal'

export async function pull({ words, flags }: Arguments): Promise<void> {
  for (const word of words.length > 0 ? words : [modelOf(flags)]) {
    const name = withPrefix(word)
    const onWait = (seconds: number): void => note(waitMessage(seconds))
    const options = { update: true, ...(!flags.quiet && { onProgress: downloadMeter(), onWait }) }
    print((await interruptible((signal) => hub.pull(name, { ...options, signal }))).join('\n'))
  }
}
