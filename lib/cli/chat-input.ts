// What the user types, or pipes in.
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { decodeStream } from '../core/text'

const { stdin, stderr } = process

/** Lines that arrive together, as a paste does, are one message. Null ends the chat. */
function readMessage(history: string[]): Promise<string | null> {
  const editor = createInterface({ input: stdin, output: stderr, prompt: '> ', history })
  const lines: string[] = []
  let pause: NodeJS.Timeout | undefined
  const awaitRest = (): void => {
    clearTimeout(pause)
    // A paste whose last line has no end waits for Enter.
    pause = setTimeout(() => editor.line === '' && editor.close(), 30)
  }
  editor.on('line', (line) => {
    lines.push(line)
    awaitRest()
  })
  editor.on('SIGINT', () => {
    if (editor.line === '' && lines.length === 0) return editor.close()
    lines.length = 0
    editor.write(null, { ctrl: true, name: 'e' })
    editor.write(null, { ctrl: true, name: 'u' })
  })
  editor.prompt()
  return new Promise((resolve) =>
    editor.on('close', () => {
      if (lines.length === 0) stderr.write('\n')
      resolve(lines.length > 0 ? lines.join('\n') : null)
    })
  )
}

export async function* messages(): AsyncGenerator<string> {
  if (!stdin.isTTY) {
    const input = Readable.from(decodeStream(stdin, 'Standard input'))
    return yield* createInterface({ input, crlfDelay: Infinity })
  }
  const history: string[] = []
  for (let text = await readMessage(history); text !== null; text = await readMessage(history)) {
    yield text
  }
}
