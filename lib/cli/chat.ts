import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { createInterface, emitKeypressEvents, type Key } from 'node:readline'
import { Readable } from 'node:stream'
import { LlmError } from '../core/errors'
import { decodeStream } from '../core/text'
import type { Response } from '../response/response'
import type { Arguments } from './arguments'
import { interruptible } from './interrupt'
import { sessionOf, whileLoaded } from './model'
import { showReply } from './reply'
import { note } from './terminal'

const { stdin, stderr } = process

const KEYS = 'Tab: answer now   Ctrl-C: cancel'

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

async function* messages(): AsyncGenerator<string> {
  if (!stdin.isTTY) {
    const input = Readable.from(decodeStream(stdin, 'Standard input'))
    return yield* createInterface({ input, crlfDelay: Infinity })
  }
  const history: string[] = []
  for (let text = await readMessage(history); text !== null; text = await readMessage(history)) {
    yield text
  }
}

/** Lets keys steer the response, until the function that this returns is called. */
function steer(response: Response): () => void {
  if (!stdin.isTTY) return () => {}
  const onKey = (_: string, key: Key): void => {
    if (key.name === 'tab') response.finishReasoning()
    if (key.name === 'c' && key.ctrl) response.cancel()
  }
  emitKeypressEvents(stdin)
  stdin.setRawMode(true).on('keypress', onKey).resume()
  return () => stdin.off('keypress', onKey).setRawMode(false).pause()
}

export async function chat({ flags }: Arguments): Promise<void> {
  const { model, cap, generationParams } = sessionOf(flags, { n_discarded: 256 })
  const options = {
    cacheKey: flags.save ?? randomUUID(),
    saveCacheToDisk: flags.save !== undefined
  }
  const display = { isQuiet: flags.quiet, cap, keys: stdin.isTTY ? KEYS : '' }

  /** Resolves to whether a signal, rather than a key, interrupted it. */
  const reply = (message: string): Promise<boolean> =>
    interruptible(async (signal) => {
      const response = await model.run(message, {
        ...options,
        generationParams: generationParams(),
        signal
      })
      const release = steer(response)
      try {
        await showReply(response, display)
      } catch (error) {
        const isPassing = error instanceof LlmError && error.code !== 'CACHE_FAILED'
        if (!isPassing || !stdin.isTTY) throw error
        note(error.message)
      } finally {
        release()
      }
      return signal.aborted
    })

  await whileLoaded(model, flags, async () => {
    if (!flags.quiet && existsSync(options.cacheKey)) note(`Going on from ${flags.save}.`)
    if (!flags.quiet && stdin.isTTY) note(`${KEYS}   Ctrl-D: end`)
    for await (const message of messages()) {
      if (message.trim() === '' || !(await reply(message.trim())) || stdin.isTTY) continue
      process.exitCode = 130
      stdin.destroy()
      return
    }
  })
}
