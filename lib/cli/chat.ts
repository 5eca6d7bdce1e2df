import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { emitKeypressEvents, type Key } from 'node:readline'
import type { ActResponse } from '../act/response'
import type { ExecutableTool } from '../act/tools'
import { LlmError } from '../core/errors'
import type { ToolCall } from '../core/types'
import { AWAITS_APPROVAL } from '../options/late-results'
import type { Message } from '../options/prompt'
import type { Arguments } from './arguments'
import { type ChatState, promptFor, showLastTurns } from './chat-commands'
import { ChatInput } from './chat-input'
import { interruptible } from './interrupt'
import { readMcpFile } from './mcp-file'
import { withMcpTools } from './mcp-servers'
import { type Session, sessionOf, whileLoaded } from './model'
import { showReply } from './reply'
import { note } from './terminal'

const { stdin } = process

const KEYS = 'Tab: answer now   Ctrl-C: cancel'

/** Lets keys steer the response, until the function that this returns is called. */
function steer(response: ActResponse): () => void {
  if (!stdin.isTTY) return () => {}
  const onKey = (_: string, key: Key): void => {
    if (key.name === 'tab') response.finishReasoning()
    if (key.name === 'c' && key.ctrl) response.cancel()
  }
  emitKeypressEvents(stdin)
  stdin.setRawMode(true).on('keypress', onKey).resume()
  return () => stdin.off('keypress', onKey).setRawMode(false).pause()
}

/** How the model's part of a turn has ended. `isInterrupted` is for a signal, not for a key. */
interface Ending {
  isInterrupted: boolean
  pending: ToolCall[]
}

class Chat {
  readonly #session: Session
  readonly #flags: Arguments['flags']
  readonly #tools: ExecutableTool[]
  readonly #state: ChatState
  readonly #input = new ChatInput()

  constructor(session: Session, flags: Arguments['flags'], tools: ExecutableTool[]) {
    this.#session = session
    this.#flags = flags
    this.#tools = tools
    this.#state = { model: session.model, cacheKey: flags.save ?? randomUUID() }
  }

  async hold(): Promise<void> {
    const [state, { quiet, save }] = [this.#state, this.#flags]
    if (!quiet && existsSync(state.cacheKey)) {
      note(`Going on from ${save}.`)
      await showLastTurns(state)
    }
    if (!quiet && stdin.isTTY) note(`${KEYS}   Ctrl-D: end   /help: more`)
    if (await this.#endsWithPendingCall()) await this.#take(async () => [])
    while (!state.isOver) {
      const line = (await this.#input.message())?.trim()
      if (line === undefined) return
      if (line !== '') await this.#take(() => promptFor(line, state))
    }
    stdin.destroy()
  }

  async #endsWithPendingCall(): Promise<boolean> {
    if (this.#tools.length === 0) return false
    const items = await this.#state.model.messages(this.#state.cacheKey)
    const lastStep = items.slice(items.findLastIndex(({ role }) => role === 'assistant'))
    return lastStep.some(({ content }) => content === AWAITS_APPROVAL)
  }

  /** At a terminal, the user can try something else after an error. */
  async #take(messagesFor: () => Promise<Message[] | undefined>): Promise<void> {
    try {
      const messages = await messagesFor()
      if (messages) await this.#turn(messages)
    } catch (error) {
      const isPassing = error instanceof LlmError && error.code !== 'CACHE_FAILED'
      if (!isPassing || !stdin.isTTY) throw error
      note(error.message)
    }
  }

  /** If the input ends at a question, the calls stay pending, and a saved chat asks again. */
  async #turn(messages: Message[]): Promise<void> {
    let ending = await this.#reply(messages, {})
    while (ending.pending.length > 0 && !ending.isInterrupted) {
      const approvals: Record<string, boolean> = {}
      for (const { id, name, argumentsText } of ending.pending) {
        const isApproved = await this.#input.confirms(`Run ${name} with ${argumentsText}?`)
        if (isApproved === null) return
        approvals[id] = isApproved
      }
      ending = await this.#reply([], approvals)
    }
    if (!ending.isInterrupted || stdin.isTTY) return
    process.exitCode = 130
    this.#state.isOver = true
  }

  #reply(messages: Message[], approvals: Record<string, boolean>): Promise<Ending> {
    const { model, cacheKey, budget } = this.#state
    return interruptible(async (signal) => {
      const options = {
        cacheKey,
        saveCacheToDisk: this.#flags.save !== undefined,
        generationParams: budget ?? this.#session.generationParams(),
        approvals,
        signal
      }
      const response = await model.act([...this.#tools, ...messages], options)
      const cap = budget
        ? Math.max(0, Number(budget.reasoning_budget)) || undefined
        : this.#session.cap
      const display = { isQuiet: this.#flags.quiet, cap, keys: stdin.isTTY ? KEYS : '' }
      await showReply(response, display).finally(steer(response))
      const { stats, pending } = await response.result()
      return {
        isInterrupted: signal.aborted,
        pending: stats.stopReason === 'cancelled' ? [] : pending
      }
    })
  }
}

export async function chat({ flags }: Arguments): Promise<void> {
  const session = sessionOf(flags, { n_discarded: 256 })
  await withMcpTools(flags.mcp === undefined ? [] : readMcpFile(flags.mcp), (tools) =>
    whileLoaded(session.model, flags, () => new Chat(session, flags, tools).hold())
  )
}
