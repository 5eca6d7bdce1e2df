// A loaded model's conversations. The scripted model has the same ones, over another engine.

import { LlmError } from '../core/errors'
import type { Engine, Receiver } from '../native/engine'
import { isPlaceholder } from '../options/late-results'
import { readPrompt } from '../options/prompt'
import { type RunPlan, savingOf } from '../options/run'
import type { StoredChat } from '../protocol/chat'
import type { RunInput } from '../protocol/commands'
import { placeholderOf, withResult } from './calls'
import { asStored } from './chat'
import { Conversation } from './conversation'
import { earlierCalls } from './earlier-calls'
import type { Hold } from './hold'
import { chatFor, type TurnOptions, TurnRun } from './turn-run'
import type { Leave, LoopId } from './turns'

/** Over all models and loads, so that an id which has outlived its load names no other loop. */
let lastLoop = 0

export class Conversations {
  readonly #engine: Engine
  readonly #options: TurnOptions
  readonly #byPath = new Map<string, Conversation>()
  readonly #loops = new Set<Leave>()

  constructor(engine: Engine, options: TurnOptions) {
    this.#engine = engine
    this.#options = options
  }

  run(plan: RunPlan, receiver: Receiver): TurnRun {
    return new TurnRun(this.#of(plan.cacheKey), this.#engine, plan, this.#options, receiver)
  }

  /** Whether a run, on its own or of this loop, would have to wait for another. */
  isTaken(cacheKey: string, loop: LoopId | undefined): boolean {
    return this.#byPath.get(this.#engine.resolvePath(cacheKey))?.isTaken(loop) ?? false
  }

  /** The plan's input, with the messages that its conversation has so far. */
  async withHistory(plan: RunPlan): Promise<RunInput> {
    if (plan.cacheKey === '') return plan.input
    const path = this.#engine.resolvePath(plan.cacheKey)
    const conversation = this.#byPath.get(path) ?? new Conversation(path, this.#engine, () => {})
    return { ...plan.input, chat: chatFor(plan, await conversation.peek()) }
  }

  read(cacheKey: string): Promise<StoredChat> {
    const conversation = this.#of(cacheKey)
    return conversation.inTurn({ kind: 'read' }, () => conversation.refresh())
  }

  rewind(cacheKey: string, count: number): Promise<void> {
    const conversation = this.#of(cacheKey)
    return conversation.inTurn({ kind: 'edit' }, () => conversation.rewind(count))
  }

  forget(cacheKey: string): Promise<void> {
    const conversation = this.#of(cacheKey)
    return conversation.inTurn({ kind: 'edit' }, () => conversation.forget())
  }

  hold(cacheKey: string): Hold {
    const conversation = this.#of(cacheKey)
    const loop = ++lastLoop
    const leave = conversation.take({ kind: 'loop', loop })
    this.#loops.add(leave)
    const inLoop = <Value>(action: (chat: StoredChat) => Promise<Value>): Promise<Value> =>
      conversation.inTurn({ kind: 'edit', loop }, async () => action(await conversation.refresh()))
    return {
      id: loop,
      earlierCalls: (moment) => inLoop(async ({ messages }) => earlierCalls(messages, moment)),
      record: (result, placeholder, saveCacheToDisk) =>
        inLoop(async (old) => {
          const [message] = readPrompt([result]).messages.map(asStored)
          const isAwaited =
            old.messages[placeholderOf(old, result.tool_call_id)]?.content === placeholder
          const chat = isAwaited && message && withResult(old, message)
          if (!chat) throw lostCallError(conversation.path)
          const saves =
            conversation.fileAwaits(result.tool_call_id) || savingOf(saveCacheToDisk) !== 'nothing'
          // If a tool's result cannot be saved now, a later turn's save has it.
          if (!saves || !isPlaceholder(message.content)) conversation.chat = chat
          if (saves) await conversation.save(chat)
        }),
      release: async () => {
        this.#loops.delete(leave)
        leave()
      }
    }
  }

  /** For loops that run at the other end of a stream, which an unload cannot wait for. */
  releaseAll(): void {
    for (const leave of this.#loops) leave()
  }

  #of(cacheKey: string): Conversation {
    const path = this.#engine.resolvePath(cacheKey)
    const conversation =
      this.#byPath.get(path) ??
      new Conversation(path, this.#engine, () => this.#byPath.delete(path))
    this.#byPath.set(path, conversation)
    return conversation
  }
}

function lostCallError(path: string): LlmError {
  const message = `Cannot add a tool's result to ${path}: the conversation no longer waits for it. Another process may have taken up the call.`
  return new LlmError('CACHE_FAILED', message)
}
