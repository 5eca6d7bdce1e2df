// A run on a `cacheKey`: it waits for its turn, goes to the engine with the history, and is kept.
import type { LlmError } from '../core/errors'
import { NO_STATS } from '../core/no-stats'
import { cancelledError } from '../core/trigger'
import type { Engine, Receiver } from '../native/engine'
import type { RunPlan } from '../options/run'
import type { StoredChat } from '../protocol/chat'
import type { KeepsState, RunInput, TurnRecord } from '../protocol/commands'
import type { Stats } from '../protocol/events'
import type { Control } from '../response/response'
import { withAllResults, withoutTools, withResult } from './calls'
import {
  asStored,
  extended,
  skippedIn,
  visiblePart,
  withImages,
  withReply,
  withWindow
} from './chat'
import type { Conversation } from './conversation'
import type { Leave } from './turns'

export interface TurnOptions {
  /** The size of the context, if chats slide in it; else 0. */
  slidingContext: number
  compactsTools: boolean
}

/** In milliseconds. While the model is suspended, a timer is set again and again. */
const SHORTEST_TIMER = 10

/** A tool loop writes the KV state once, with its last step. */
function keepsStateOf({ saving, loop }: RunPlan): KeepsState {
  if (saving !== 'everything') return 'never'
  return loop === undefined ? 'always' : 'after-answer'
}

/**
 * The chat with a run's own prompt. A result in that may settle a call whose outcome was unknown. A tool
 * loop offers only the tools that it can run, and leaves no call without a result.
 */
export function chatFor({ input, loop }: RunPlan, old: StoredChat): StoredChat {
  let chat = old
  const messages = input.chat.messages.filter((message) => {
    const settled = message.role === 'tool' ? withResult(chat, asStored(message)) : undefined
    chat = settled ?? chat
    return settled === undefined
  })
  const added = { messages, tools: input.chat.tools }
  if (loop === undefined) return extended(chat, added, true)
  return withAllResults(extended(chat, added, false))
}

export class TurnRun {
  /** Once the run has been sent: the conversation with the run's own prompt. */
  chat: StoredChat | undefined
  readonly #conversation: Conversation
  readonly #engine: Engine
  readonly #plan: RunPlan
  readonly #options: TurnOptions
  readonly #receiver: Receiver
  readonly #leave: Leave
  readonly #asked: { time: number; runningTime: number }
  #hasTurn = false
  #isCancelled = false
  #finishesReasoning = false
  /** By which the engine knows the run. */
  #id: number | undefined
  /** Ends the wait for the turn at `max_seconds`. */
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(
    conversation: Conversation,
    engine: Engine,
    plan: RunPlan,
    options: TurnOptions,
    receiver: Receiver
  ) {
    this.#conversation = conversation
    this.#engine = engine
    this.#plan = plan
    this.#options = options
    this.#receiver = receiver
    this.#asked = { time: Date.now(), runningTime: engine.runningTime() }
    this.#leave = conversation.take({ kind: 'run', loop: plan.loop }, (leave) => {
      this.#hasTurn = true
      this.#stopTimer()
      this.#run().finally(leave).then(receiver.resolve, receiver.reject)
    })
    if (!this.#hasTurn) this.#startTimer()
  }

  async control(action: Parameters<Control>[0]): Promise<void> {
    const run = this.#id
    if (action === 'finish-reasoning') {
      this.#finishesReasoning = true
      if (run !== undefined) await this.#engine.tell({ type: action, run })
    } else if (!this.#isCancelled) {
      this.noteCancel()
      if (run !== undefined) await this.#engine.cancel(run)
    }
  }

  /** For a cancel that the engine is told of by the caller. A run that still waits ends here. */
  noteCancel(): void {
    if (this.#isCancelled) return
    this.#isCancelled = true
    this.#stopTimer()
    // Only after the other cancels of this tick, so that no cancelled run gets the turn.
    Promise.resolve().then(() => {
      if (this.#hasTurn) return
      this.#leave()
      this.#receiver.reject(cancelledError('run'))
    })
  }

  /** What is left of a time limit. The clock stands still while the model is suspended. */
  #leftOf(seconds: number | undefined): number | undefined {
    const waited = Math.max(0, this.#engine.runningTime() - this.#asked.runningTime) / 1000
    return seconds && seconds - waited
  }

  #startTimer(): void {
    const limit = this.#plan.input.params.seconds_to_end
    if (limit === undefined) return
    const milliseconds = Math.max(SHORTEST_TIMER, 1000 * Number(this.#leftOf(limit)))
    this.#timer = setTimeout(() => {
      if (Number(this.#leftOf(limit)) > 0) return this.#startTimer()
      this.#leave()
      this.#receiver.resolve({ ...NO_STATS, stopReason: 'timeLimit' })
    }, milliseconds)
  }

  #stopTimer(): void {
    if (this.#timer !== undefined) clearTimeout(this.#timer)
  }

  async #run(): Promise<Stats> {
    if (this.#isCancelled) throw cancelledError('run')
    for (;;) {
      const chat = chatFor(this.#plan, this.#conversation.chat)
      this.chat = chat
      const waited = Math.max(0, Date.now() - this.#asked.time)
      const { stats, record } = await this.#send(chat)
      if (stats) {
        if (record) await this.#keep(this.#withTurn(chat, record, stats))
        return { ...stats, TTFT: stats.TTFT && stats.TTFT + waited }
      }
      await this.#conversation.refresh() // The file has other messages than the run was sent with.
    }
  }

  #send(chat: StoredChat): Promise<{ stats?: Stats; record: TurnRecord | undefined }> {
    return new Promise((resolve, reject: (error: LlmError) => void) => {
      let record: TurnRecord | undefined
      this.#id = this.#engine.send(
        { type: 'run', input: this.#inputWith(chat) },
        {
          update: (update) => {
            if (update.type === 'turn') record = update
            else this.#receiver.update?.(update)
          },
          resolve: (stats) => resolve({ stats: stats as Stats, record }),
          reject
        }
      )
      if (this.#isCancelled) this.#engine.cancel(this.#id)
    })
  }

  #inputWith(whole: StoredChat): RunInput {
    const { input } = this.#plan
    const { slidingContext, compactsTools } = this.#options
    const chat = visiblePart(whole, slidingContext)
    const compact = compactsTools ? withoutTools(chat) : chat
    const shrinks =
      compact.messages.length < chat.messages.length || compact.tools.length < chat.tools.length
    return {
      ...input,
      chat,
      params: {
        ...input.params,
        seconds_to_answer: this.#leftOf(input.params.seconds_to_answer),
        seconds_to_end: this.#leftOf(input.params.seconds_to_end)
      },
      turn: {
        path: this.#conversation.path,
        checksum: this.#conversation.checksum,
        keeps_state: keepsStateOf(this.#plan),
        lacks_old_turns: skippedIn(whole, slidingContext) > 0,
        finishes_reasoning: this.#finishesReasoning,
        without_tools: shrinks ? compact : undefined
      }
    }
  }

  #withTurn(given: StoredChat, record: TurnRecord, { stopReason }: Stats): StoredChat {
    const { input, loop } = this.#plan
    const { slidingContext, compactsTools } = this.#options
    const skipped = skippedIn(given, slidingContext) + record.dropped_messages
    const headed = { ...withImages(given, record.images), header: record.chat.header }
    const chat = withWindow(headed, slidingContext, skipped)
    const [whole] = record.chat.messages
    if (!whole) return chat

    const { reasoning_content, ...withoutThought } = whole
    const reply = input.params.remove_thinking_from_context ? withoutThought : whole
    const answered = withReply(chat, reply, input.continues_reply)
    if (reply.tool_calls) return loop === undefined ? answered : withAllResults(answered)
    return compactsTools && stopReason !== 'cancelled' ? withoutTools(answered) : answered
  }

  async #keep(chat: StoredChat): Promise<void> {
    if (this.#plan.saving === 'nothing') this.#conversation.chat = chat
    else await this.#conversation.save(chat, true)
  }
}
