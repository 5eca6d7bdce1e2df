import type { LlmError } from '../core/errors'
import { parseWithBigInts } from '../core/exact-json'
import type { Log } from '../core/logger'
import { onAbort } from '../core/trigger'
import type {
  AssistantMessage,
  Logprob,
  Result,
  RunEvent,
  Signal,
  Stats,
  ToolCall
} from '../core/types'
import type { Receiver } from '../native/engine'
import type { Update } from '../native/messages'
import type { ChunkKind, TokenChance } from '../protocol/events'
import { BaseResponse } from './base-response'
import { type Checks, checkedCall } from './checks'
import { ObjectEvents } from './object-events'

/** @internal */
export interface RunContext {
  log: Log
  signals: Signal[]
  warnings: string[]
  hasLogprobs: boolean
  /** Is called before any of the app's listeners hears of the end. */
  onEnd(response: Response): void
}

/** @internal How to steer a run, on this engine or across a stream. */
export type Control = (action: 'cancel' | 'finish-reasoning') => Promise<void>

const CHUNKS: Record<ChunkKind, { isRaw: boolean; event?: 'reasoning' | 'text' }> = {
  reasoning: { isRaw: true, event: 'reasoning' },
  answer: { isRaw: true, event: 'text' },
  raw: { isRaw: true },
  'late-answer': { isRaw: false, event: 'text' },
  'cut-call': { isRaw: false, event: 'text' },
  'block-break': { isRaw: false, event: 'reasoning' }
}

const NO_ANSWER =
  'The model ended without an answer. It is made to give one unless reasoning_budget is -1.'

const NO_TIME =
  'max_seconds was over before the answer began. Allow more time, or shorten the prompt.'

const SHORTENED =
  "A tool's result is too long for the context, so the model saw only its beginning, and was told so. The messages keep all of it."

function logprobsIn(events: RunEvent[]): Logprob[] {
  const plain = ({ token, logprob }: TokenChance): Omit<Logprob, 'top'> => ({ token, logprob })
  return events
    .filter((event) => event.type === 'logprob')
    .map(({ chosen, top }) => ({ ...plain(chosen), top: top.map(plain) }))
}

/**
 * The output of one run, which you can stream or wait for. A listener or an iterator that is added
 * late still gets all of the output. If a listener throws, the error is logged and the run goes on.
 *
 * Under a Standard Schema, `Output` is the type of the result's `object`, and `Written` is the type
 * of the JSON before the schema's transforms.
 *
 * @category Responses
 */
export class Response<Output = unknown, Written = unknown> extends BaseResponse<
  string,
  RunEvent<Written>,
  string[],
  Result<Output>
> {
  /**
   * The same list as `result().warnings`. The warnings about options are there from the start.
   * Those about an empty answer or a shortened tool result are added when the run ends.
   */
  readonly warnings: string[]
  /** @internal */
  readonly hasLogprobs: boolean
  /** @internal Set once a run of `choose` has chosen. */
  shares: number[] | undefined
  readonly #control: Control
  readonly #checks: Checks
  /** They become events once they are checked. */
  readonly #calls: ToolCall[] = []
  #stats: Stats | null = null
  #object: Output | undefined
  /** Undefined before the answer's first text, and null if the answer has no schema. */
  #objectEvents: ObjectEvents | null | undefined

  /** @internal */
  constructor(
    { log, signals, warnings, hasLogprobs, onEnd }: RunContext,
    checks: Checks,
    start: (to: Receiver) => Control
  ) {
    super(log)
    this.warnings = warnings
    this.hasLogprobs = hasLogprobs
    this.#checks = checks

    let unfollows: (() => void)[] = []
    const end = (error: LlmError | null): void => {
      onEnd(this)
      this.end(error)
      for (const unfollow of unfollows) unfollow()
    }
    this.#control = start({
      update: (update) => this.#take(update),
      // A worklet's client may hear of the end at once, before `start` has returned.
      resolve: (stats) =>
        void Promise.resolve()
          .then(() => this.#conclude(stats as Stats, log))
          .then(() => end(null), end),
      reject: end
    })
    if (this.chunks.error !== undefined) return
    unfollows = signals.map((signal) => onAbort(signal, () => void this.cancel()))
  }

  /** The run's stats. They are null until the run has ended without an error. */
  get stats(): Stats | null {
    return this.#stats
  }

  async cancel(): Promise<void> {
    if (this.chunks.error !== undefined) return
    await Promise.all([this.#control('cancel'), this.ended()])
  }

  async finishReasoning(): Promise<void> {
    if (this.chunks.error !== undefined) return
    await this.#control('finish-reasoning')
  }

  /** @internal */
  onEvent(listener: (event: RunEvent) => void): void {
    this.typedEvents.watch(listener)
  }

  /** @internal For the only reader. Log probabilities and objects are large, so they are not kept for `result()`. */
  takeEvents(): AsyncGenerator<RunEvent, void> {
    return this.typedEvents.read(
      () => this.cancel(),
      ({ type }) => type === 'logprob' || type === 'prompt-token' || type === 'object'
    )
  }

  /** @internal */
  get object(): Output | undefined {
    return this.#object
  }

  /** @internal */
  get begunAnswer(): string | undefined {
    return this.#checks.begunAnswer()
  }

  /** Checks what the run has written. Throws `SCHEMA_MISMATCH` for an answer. */
  async #conclude(stats: Stats, log: Log): Promise<void> {
    this.#objectEvents?.end(stats.stopReason === 'eos')
    for (const call of this.#calls) {
      this.typedEvents.push({ type: 'tool-call', ...(await checkedCall(call, this.#checks)) })
    }
    if (stats.stopReason === 'eos' && this.#calls.length === 0) {
      this.#object = (await this.#checks.objectOf(this.#textOf('text'))) as Output
    }
    const warn = (warning: string): void => {
      if (this.warnings.includes(warning)) return
      this.warnings.push(warning)
      log('warn', warning)
    }
    if (this.#lacksAnswer(stats)) warn(stats.stopReason === 'timeLimit' ? NO_TIME : NO_ANSWER)
    if (stats.shortenedResults > 0) warn(SHORTENED)
    this.#stats = stats
  }

  #textOf(type: 'text' | 'reasoning'): string {
    return this.typedEvents.items.map((event) => (event.type === type ? event.text : '')).join('')
  }

  #lacksAnswer({ stopReason, reasoningTokens, reasoningEnd }: Stats): boolean {
    const hasThought = reasoningTokens > 0 || reasoningEnd !== null
    if (!hasThought && stopReason !== 'timeLimit') return false
    if (this.shares || stopReason === 'cancelled' || stopReason === 'antiprompt') return false
    return !this.typedEvents.items.some(({ type }) => type === 'text' || type === 'tool-call')
  }

  #emit(event: RunEvent): void {
    this.typedEvents.push(event as RunEvent<Written>)
    if (event.type !== 'text' || event.isCutCall || this.#objectEvents === null) return
    const before = this.#objectEvents ? '' : this.begunAnswer
    this.#objectEvents ??=
      before === undefined ? null : new ObjectEvents((each) => this.#emit(each))
    this.#objectEvents?.add(before + event.text)
  }

  #take(update: Update): void {
    if (update.type === 'chunk') {
      const { isRaw, event } = CHUNKS[update.kind]
      if (isRaw) this.chunks.push(update.text)
      const mark = update.kind === 'cut-call' && { isCutCall: true as const }
      if (event) this.#emit({ type: event, text: update.text, ...mark })
    } else if (update.type === 'tool-call') {
      const { id, name, arguments: argumentsText } = update
      const values = parseWithBigInts(argumentsText) as ToolCall['arguments']
      this.#calls.push({ id, name, arguments: values, argumentsText })
    } else if (update.type === 'prefill') {
      this.typedEvents.push({ type: 'prefill', done: update.done, total: update.total })
    } else if (update.type === 'reasoning-end' && update.reason !== null) {
      this.typedEvents.push({ type: 'reasoning-end', reason: update.reason })
    } else if (update.type === 'tool-call-delta') {
      this.typedEvents.push({
        type: update.type,
        id: update.id,
        name: update.name,
        text: update.text
      })
    } else if (update.type === 'logprob') {
      this.typedEvents.push({ type: update.type, chosen: update.chosen, top: update.top })
    } else if (update.type === 'prompt-token') {
      const { type, token, logprob, top } = update
      this.typedEvents.push({ type, token, logprob, top })
    } else if (update.type === 'shares') {
      this.shares = update.shares
    } else if (update.type === 'event' && update.event.type === 'tool-call') {
      const { type, ...call } = update.event
      this.#calls.push(call)
    } else if (update.type === 'event') {
      this.#emit(update.event)
    }
  }

  protected output(): string[] {
    return [...this.chunks.items]
  }

  protected outcome(): Result<Output> {
    const parts = { text: this.#textOf('text'), reasoning: this.#textOf('reasoning') }
    const toolCalls = this.typedEvents.items
      .filter((event) => event.type === 'tool-call')
      .map(({ type, ...call }): ToolCall => call)
    const message: AssistantMessage = { role: 'assistant', content: parts.text }
    if (parts.reasoning !== '') message.reasoning_content = parts.reasoning
    if (toolCalls.length > 0) {
      message.tool_calls = toolCalls.map((call) => ({
        id: call.id,
        type: 'function',
        function: { name: call.name, arguments: call.argumentsText }
      }))
    }
    const result = {
      ...parts,
      ...(this.#object !== undefined && { object: this.#object }),
      toolCalls,
      message,
      stats: this.#stats as Stats,
      warnings: this.warnings
    }
    return this.hasLogprobs ? { ...result, logprobs: logprobsIn(this.typedEvents.items) } : result
  }

  protected wasCancelled(): boolean {
    return this.#stats?.stopReason === 'cancelled'
  }
}
