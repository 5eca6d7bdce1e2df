import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { emitKeypressEvents, type Key } from 'node:readline'
import { LlmError } from '../core/errors'
import type { Prompt } from '../options/prompt'
import type { Response } from '../response/response'
import type { Arguments } from './arguments'
import { type ChatState, promptFor, showLastTurns } from './chat-commands'
import { messages } from './chat-input'
import { interruptible } from './interrupt'
import { sessionOf, whileLoaded } from './model'
import { showReply } from './reply'
import { note } from './terminal'

const { stdin } = process

const KEYS = 'Tab: answer now   Ctrl-C: cancel'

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
  const state: ChatState = { model, cacheKey: flags.save ?? randomUUID() }

  /** Resolves to whether a signal, rather than a key, interrupted it. */
  const reply = (prompt: Prompt): Promise<boolean> =>
    interruptible(async (signal) => {
      const response = await model.run(prompt, {
        cacheKey: state.cacheKey,
        saveCacheToDisk: flags.save !== undefined,
        generationParams: state.budget ?? generationParams(),
        signal
      })
      const shownCap = state.budget
        ? Math.max(0, Number(state.budget.reasoning_budget)) || undefined
        : cap
      const release = steer(response)
      await showReply(response, {
        isQuiet: flags.quiet,
        cap: shownCap,
        keys: stdin.isTTY ? KEYS : ''
      }).finally(release)
      return signal.aborted
    })

  /** At a terminal, the user can try something else after an error. */
  const take = async (line: string): Promise<boolean> => {
    try {
      const prompt = await promptFor(line, state)
      return prompt !== undefined && (await reply(prompt))
    } catch (error) {
      const isPassing = error instanceof LlmError && error.code !== 'CACHE_FAILED'
      if (!isPassing || !stdin.isTTY) throw error
      note(error.message)
      return false
    }
  }

  await whileLoaded(model, flags, async () => {
    if (!flags.quiet && existsSync(state.cacheKey)) {
      note(`Going on from ${flags.save}.`)
      await showLastTurns(state)
    }
    if (!flags.quiet && stdin.isTTY) note(`${KEYS}   Ctrl-D: end   /help: more`)
    for await (const line of messages()) {
      const isInterrupted = line.trim() !== '' && (await take(line.trim())) && !stdin.isTTY
      if (isInterrupted) process.exitCode = 130
      if (!isInterrupted && !state.isOver) continue
      stdin.destroy()
      return
    }
  })
}
