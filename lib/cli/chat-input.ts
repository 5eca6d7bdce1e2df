// What the user types, or pipes in.
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { decodeStream } from '../core/text'
import { note } from './terminal'

const { stdin, stderr } = process

/** Lines that arrive together, as a paste does, are one message. Null ends the chat. */
function readMessage(history: string[], prompt = '> '): Promise<string | null> {
  const editor = createInterface({ input: stdin, output: stderr, prompt, history })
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

export class ChatInput {
  readonly #history: string[] = []
  #pipedLines: AsyncIterator<string> | undefined

  /** Null at the end of the input. */
  message(): Promise<string | null> {
    return stdin.isTTY ? readMessage(this.#history) : this.#pipedLine()
  }

  /** Whether the user says yes. Null if the input ends instead. From a pipe, the next line is the answer. */
  async confirms(question: string): Promise<boolean | null> {
    note(question)
    const answer = await (stdin.isTTY ? readMessage([], '[y/N] ') : this.#pipedLine())
    return answer === null ? null : /^y(es)?$/i.test(answer.trim())
  }

  async #pipedLine(): Promise<string | null> {
    this.#pipedLines ??= createInterface({
      input: Readable.from(decodeStream(stdin, 'Standard input')),
      crlfDelay: Infinity
    })[Symbol.asyncIterator]()
    const { done, value } = await this.#pipedLines.next()
    return done ? null : value
  }
}
