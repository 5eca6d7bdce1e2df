import { toJson } from '../core/json'
import { checkLimit, limits } from '../core/limits'
import { decodeText } from '../core/text'
import { type Arguments, UsageError } from './arguments'
import { interruptible } from './interrupt'
import { sessionOf, whileLoaded } from './model'
import { showReply } from './reply'
import { print } from './terminal'

async function readInput(): Promise<string> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of process.stdin) {
    chunks.push(chunk)
    size += chunk.length
    if (size > 4 * limits.promptLength) checkLimit('promptLength', size, 'characters of input')
  }
  return decodeText(Buffer.concat(chunks), 'Standard input').trim()
}

async function promptOf(words: string[]): Promise<string> {
  const parts = words.length === 0 && !process.stdin.isTTY ? ['-'] : words
  const input = parts.includes('-') ? `\n\n${await readInput()}\n\n` : ''
  const prompt = parts
    .map((part, i) => (part === '-' ? input : i > 0 && parts[i - 1] !== '-' ? ` ${part}` : part))
    .join('')
  if (prompt.trim() !== '') return prompt.trim()
  throw new UsageError('Expected a prompt, as arguments or on standard input.')
}

export async function run({ words, flags }: Arguments): Promise<void> {
  const { model, cap, generationParams } = sessionOf(flags)
  const files = [...(flags.image ?? []), ...(flags.audio ?? [])]
  const media = files.map((content) => ({ role: 'user', type: 'media', content }))
  const prompt = [...media, { role: 'user', content: await promptOf(words) }]
  await whileLoaded(model, flags, () =>
    interruptible(async (signal) => {
      const response = await model.run(prompt, { generationParams: generationParams(), signal })
      if (flags.json) print(toJson(await response.result()))
      else await showReply(response, { isQuiet: flags.quiet, cap, keys: '' })
      if (signal.aborted) process.exitCode = 130
    })
  )
}
