// One run of a scripted model. A word counts as a token.
import { invalid } from '../core/errors'
import { NO_STATS } from '../core/no-stats'
import type { Update } from '../native/messages'
import { choiceQuestion } from '../options/instructions'
import type { StoredMessage } from '../protocol/chat'
import type { RunInput, TurnRecord } from '../protocol/commands'
import type { ChunkKind, ReasoningEnd, Stats, StopReason } from '../protocol/events'
import type { WholeReply } from './script'

export const wordsOf = (text: string): string[] => text.match(/\s*\S+\s*|\s+/g) ?? []

let lastCall = 0

export class ScriptedRun {
  isCancelled = false
  finishesReasoning: boolean
  readonly message: StoredMessage = { role: 'assistant', content: '' }
  readonly #input: RunInput
  readonly #send: (update: Update) => void
  readonly #pause: () => Promise<void>
  readonly #start = Date.now()
  #tokens = 0
  #reasoningTokens = 0
  #reasoningEnd: ReasoningEnd = null
  #stop: StopReason = 'eos'
  #stopString: string | undefined

  /** `pause` resolves when the next word is due. */
  constructor(input: RunInput, send: (update: Update) => void, pause: () => Promise<void>) {
    this.#input = input
    this.#send = send
    this.#pause = pause
    this.finishesReasoning = input.turn?.finishes_reasoning ?? false
  }

  get hasWritten(): boolean {
    return this.#tokens > 0
  }

  get isCutShort(): boolean {
    return this.isCancelled || this.#stop === 'timeLimit'
  }

  async write({ reasoning, text, calls }: WholeReply): Promise<void> {
    const { params, raw } = this.#input
    if (reasoning !== '' && params.reasoning_budget !== 0 && !raw) await this.#think(reasoning)
    if (params.question) return this.#choose(text, params.question.choices)
    await this.#answer(text)
    if (params.tool_choice === 'none') return
    for (const call of params.parallel_tool_calls ? calls : calls.slice(0, 1))
      await this.#call(call)
  }

  /** What the run adds to its conversation. */
  record(): TurnRecord {
    const { chat, continues_reply, prefill_only } = this.#input
    const begun = continues_reply ? chat.messages.at(-1) : undefined
    const reply = {
      ...begun,
      ...this.message,
      content: (begun?.content ?? '') + this.message.content
    }
    const messages = prefill_only ? [] : [reply]
    return { type: 'turn', chat: { messages, tools: [] }, dropped_messages: 0, images: {} }
  }

  stats(promptTokens: number): Stats {
    return {
      ...NO_STATS,
      promptTokens,
      generatedTokens: this.#tokens,
      reasoningTokens: this.#reasoningTokens,
      CacheTokens: promptTokens + this.#tokens,
      stopReason: this.#stop,
      ...(this.#stopString !== undefined && { stopString: this.#stopString }),
      reasoningEnd: this.#reasoningEnd
    }
  }

  /** Waits for the next token. False if the run ends before it. */
  async #mayGoOn(): Promise<boolean> {
    if (this.#stop !== 'eos') return false
    await this.#pause()
    if (this.isCancelled) this.#stop = 'cancelled'
    else if (this.#tokens === this.#input.params.predict) this.#stop = 'predictionLimit'
    else if (this.#isPast(this.#input.params.seconds_to_end)) this.#stop = 'timeLimit'
    return this.#stop === 'eos'
  }

  #isPast(seconds: number | undefined): boolean {
    return seconds !== undefined && Date.now() - this.#start >= 1000 * seconds
  }

  #emit(kind: ChunkKind, text: string): void {
    this.#tokens++
    if (text !== '') this.#send({ type: 'chunk', kind, text })
  }

  async #think(reasoning: string): Promise<void> {
    if (!(await this.#mayGoOn())) return
    this.#emit('raw', '<think>')
    let reason: ReasoningEnd = 'natural'
    for (const word of wordsOf(reasoning)) {
      if (!(await this.#mayGoOn())) return
      if (this.#reasoningTokens === this.#input.params.reasoning_budget) reason = 'budget'
      if (this.#isPast(this.#input.params.seconds_to_answer)) reason = 'time'
      if (this.finishesReasoning) reason = 'caller'
      if (reason !== 'natural') break
      this.#reasoningTokens++
      this.message.reasoning_content = (this.message.reasoning_content ?? '') + word
      this.#emit('reasoning', word)
    }
    if (!(await this.#mayGoOn())) return
    this.#emit('raw', '</think>')
    this.#reasoningEnd = reason
    this.#send({ type: 'reasoning-end', reason })
  }

  async #choose(text: string, spellings: string[]): Promise<void> {
    const [chosen] = choiceQuestion([text]).choices
    const shares = spellings.map((each) => Number(each === chosen))
    if (!shares.includes(1)) throw invalid('one of the choices', 'the scripted reply', text)
    if (await this.#mayGoOn()) this.#send({ type: 'shares', shares })
  }

  async #answer(text: string): Promise<void> {
    const stops = this.#input.params.stop.filter((each) => text.includes(each))
    const [stop] = stops.sort((a, b) => text.indexOf(a) - text.indexOf(b))
    for (const word of wordsOf(stop === undefined ? text : text.slice(0, text.indexOf(stop)))) {
      if (!(await this.#mayGoOn())) return
      this.message.content += word
      this.#emit('answer', word)
    }
    if (stop === undefined || this.#stop !== 'eos') return
    this.#stop = 'antiprompt'
    this.#stopString = stop
  }

  async #call({
    id = `call${String(++lastCall).padStart(5, '0')}`,
    ...rest
  }: WholeReply['calls'][number]): Promise<void> {
    if (!(await this.#mayGoOn())) return
    const call = { id, ...rest }
    this.#emit(
      'raw',
      `<tool_call>{"name": "${call.name}", "arguments": ${call.arguments}}</tool_call>`
    )
    this.#send({ type: 'tool-call-delta', id, name: call.name, text: call.arguments })
    this.#send({ type: 'tool-call', ...call })
    this.message.tool_calls = [...(this.message.tool_calls ?? []), call]
  }
}
