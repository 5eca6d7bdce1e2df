import { ToolLoops } from '../act/loops'
import type { ActOptionsWith } from '../act/options'
import type { ActResponse } from '../act/response'
import type { ActPrompt } from '../act/tools'
import type { ChatModel } from '../chat-model'
import type { Hold } from '../conversations/hold'
import { invalid } from '../core/errors'
import { Gathering } from '../core/gathering'
import { isObject } from '../core/json'
import { guarded, type Log, type Logger, logTo } from '../core/logger'
import { checkWanted, onAbort } from '../core/trigger'
import type { EmbedderInfo, ModelInfo, Signal } from '../core/types'
import type { Ranked } from '../embedder'
import type { ChooseOptions } from '../options/choose'
import { type EmbedOptions, readEmbedOptions } from '../options/embedder'
import { signal as signalKind } from '../options/kinds'
import { type InspectOptions, type LoadOptions, readLoadOptions } from '../options/model'
import type { CheckedPrompt, Prompt, Roles } from '../options/prompt'
import {
  type BatchItem,
  type CompleteOptions,
  isBatch,
  type PromptOptions,
  type RunOptions,
  type RunOptionsWith
} from '../options/run'
import type { SavedMessage, SavedTool } from '../options/saved-messages'
import type { Inspection } from '../protocol/loading'
import { BatchResponse } from '../response/batch-response'
import type { ChoiceResult } from '../response/choice'
import { Feed } from '../response/feed'
import { Response } from '../response/response'
import type { OutputOf, WrittenOf } from '../schema/standard'
import { Channel, type Duplex, dropped, errorOf, type Notice, type Started } from './channel'
import { clientChecks } from './schemas'

/** One run as the app asked for it. Later options override earlier ones. */
interface Asked {
  prompt: unknown
  options: unknown[]
  signals: Signal[]
}

/** A signal cannot cross the stream, so it stays here. */
function withoutSignal(options: unknown): [unknown, Signal[]] {
  if (options === undefined || options === null) return [{}, []]
  if (!isObject(options)) throw invalid('an object', "run's options", options)
  const { signal: given, ...rest } = options
  if (given === undefined || given === null) return [rest, []]
  const signal = signalKind.parse(given, 'signal')
  if (signal === undefined) throw invalid(signalKind.expects, 'signal', given)
  checkWanted('run', signal)
  return [rest, [signal]]
}

function itemWithoutSignal(item: unknown): [unknown, Signal[]] {
  if (!isObject(item)) return [item, []]
  const [runOptions, signals] = withoutSignal(item.runOptions)
  return [{ ...item, runOptions }, signals]
}

/**
 * A model at the other end of a stream, as {@link connect} gives it. The members mean what they do
 * on the `Llm` or the `Embedder` that is served. A method that the served model lacks fails with
 * `UNSUPPORTED`.
 */
export class RemoteLlm<Info extends ModelInfo | EmbedderInfo = ModelInfo>
  implements ChatModel<Info>
{
  readonly #channel: Channel<Notice>
  readonly #log: Log
  readonly #loops: ToolLoops
  readonly #loads = new Map<number, LoadOptions>()
  /** By call and run. A notice can arrive before the answer that announces its run. */
  readonly #feeds = new Map<string, Feed<Notice>>()
  readonly #cancels = new Gathering<string>((runs) => this.#tell('cancel-runs', ...runs))
  #loopsEnding: Promise<void> | undefined
  #isDropped = false
  #info: Info | null = null
  #lastId = 0

  /** @internal */
  constructor(stream: Duplex, logger: Logger | undefined) {
    this.#log = logTo(logger)
    this.#loops = new ToolLoops(this, this.#log)
    this.#channel = new Channel(stream, (notice) => this.#take(notice))
    this.#channel.closed.then(() => {
      this.#isDropped = true
      this.#info = null
      for (const feed of this.#feeds.values()) feed.end(dropped())
      this.#loops.cancelAll()
    })
  }

  /** The model's `info`, as of the last answer from the other end. */
  get info(): Info | null {
    return this.#info
  }

  async load(options?: LoadOptions): Promise<void> {
    const checked = readLoadOptions(options)
    checkWanted('load', checked.signal)
    const id = ++this.#lastId
    this.#loads.set(id, checked)
    const unfollow = onAbort(checked.signal, () => void this.#tell('cancel-load', id))
    try {
      if (this.#loopsEnding) await this.#loopsEnding // An unload that was called first is sent first.
      await this.#call('load', [], id)
    } finally {
      this.#loads.delete(id)
      unfollow()
    }
  }

  run<Schema, const Given extends Roles = Roles>(
    prompt: CheckedPrompt<Given>,
    options?: RunOptionsWith<Schema>
  ): Promise<Response<OutputOf<Schema>, WrittenOf<Schema>>>
  run(batch: readonly BatchItem[], options?: RunOptions): Promise<BatchResponse>
  run<const Given extends Roles>(
    input: CheckedPrompt<Given> | readonly BatchItem[],
    options?: RunOptions
  ): Promise<Response | BatchResponse>
  async run(input: unknown, options?: RunOptions): Promise<Response | BatchResponse> {
    const [shared, signals] = withoutSignal(options)
    const items = isBatch(input) ? Array.from(input, itemWithoutSignal) : null
    const id = ++this.#lastId
    const sent = items?.map(([item]) => item) ?? input
    const started = await this.#call<Started>('run', [sent, shared], id)
    const { ids } = started
    const follow = (run: number): Response => {
      const [item = input, own = []] = items?.[run] ?? []
      const { prompt, runOptions } = isObject(item) ? item : { prompt: item, runOptions: {} }
      return this.#follow(id, run, started, {
        prompt,
        options: [shared, runOptions],
        signals: [...signals, ...own]
      })
    }
    if (ids === undefined) return follow(0)
    return new BatchResponse(new Map(ids.map((name, run) => [name, follow(run)])), this.#log)
  }

  act<const Given extends Roles, Schema>(
    prompt: ActPrompt<Given> | string,
    options?: ActOptionsWith<Schema>
  ): Promise<ActResponse<OutputOf<Schema>, WrittenOf<Schema>>> {
    return this.#loops.start(prompt, options) as Promise<
      ActResponse<OutputOf<Schema>, WrittenOf<Schema>>
    >
  }

  /** @internal */
  async hold(cacheKey: string): Promise<Hold> {
    const id = await this.#call<number>('hold', [cacheKey])
    return {
      id,
      earlierCalls: (moment) => this.#call('earlierCalls', [id, moment]),
      record: (...args) => this.#call('record', [id, ...args]),
      release: () => this.#tell('release', id)
    }
  }

  async choose<const Choice extends string, const Given extends Roles = Roles>(
    prompt: CheckedPrompt<Given>,
    choices: readonly Choice[],
    options?: ChooseOptions
  ): Promise<ChoiceResult<Choice>> {
    const [sent, [signal]] = withoutSignal(options)
    return this.#callUntil(signal, 'choose', [prompt, choices, sent])
  }

  async complete(text: string | readonly number[], options?: CompleteOptions): Promise<Response> {
    const [sent, signals] = withoutSignal(options)
    const id = ++this.#lastId
    const started = await this.#call<Started>('complete', [text, sent], id)
    return this.#follow(id, 0, started, { prompt: '', options: [sent], signals })
  }

  /** Gives a vector for each text, if the other end serves an `Embedder`. */
  embed(texts: readonly string[], options?: EmbedOptions): Promise<Float32Array[]> {
    return this.#evaluate('embed', [texts], options)
  }

  /** Scores how well each document fits the query, if the other end serves an `Embedder`. */
  rank(query: string, documents: readonly string[], options?: EmbedOptions): Promise<Ranked[]> {
    return this.#evaluate('rank', [query, documents], options)
  }

  /** Calls `Llm.inspect()` at the other end. */
  inspect(
    model: string | readonly string[],
    options?: Omit<InspectOptions, 'signal'>
  ): Promise<Inspection> {
    return this.#call('inspect', [model, options])
  }

  /** Calls `Llm.readConversation()` at the other end. */
  readConversation(path: string): Promise<(SavedMessage | SavedTool)[]> {
    return this.#call('readConversation', [path])
  }

  async unload(): Promise<void> {
    // The loops first record what their tools have done.
    if (!this.#loops.isIdle) this.#loopsEnding = this.#loops.cancelAll()
    if (this.#loopsEnding) await this.#loopsEnding
    this.#loopsEnding = undefined
    await this.#tell('unload')
  }

  async cancel(): Promise<void> {
    await Promise.all([this.#loops.cancelAll(), this.#tell('cancel')])
  }

  suspend(): Promise<void> {
    return this.#call('suspend', [])
  }

  resume(): Promise<void> {
    return this.#call('resume', [])
  }

  forget(cacheKey: string): Promise<void> {
    return this.#call('forget', [cacheKey])
  }

  messages(cacheKey: string): Promise<(SavedMessage | SavedTool)[]> {
    return this.#call('messages', [cacheKey])
  }

  rewind(cacheKey: string, count: number): Promise<void> {
    return this.#call('rewind', [cacheKey, count])
  }

  tokenize(text: string, options?: { special?: boolean }): Promise<number[]> {
    return this.#call('tokenize', [text, options])
  }

  detokenize(tokens: ArrayLike<number>): Promise<string> {
    return this.#call('detokenize', [ArrayBuffer.isView(tokens) ? Array.from(tokens) : tokens])
  }

  countTokens(prompt: Prompt, options?: PromptOptions): Promise<number> {
    return this.#call('countTokens', [prompt, options])
  }

  renderPrompt(prompt: Prompt, options?: PromptOptions): Promise<string> {
    return this.#call('renderPrompt', [prompt, options])
  }

  /** Calls `unload()`, so that `await using` frees the model. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.unload()
  }

  async #call<Value>(method: string, args: unknown[], id = ++this.#lastId): Promise<Value> {
    this.#cancels.flush()
    const { value, failure, info } = await this.#channel.ask({ id, method, args })
    this.#info = info as Info | null
    if (failure) throw errorOf(failure)
    return value as Value
  }

  async #callUntil<Value>(
    signal: Signal | undefined,
    method: string,
    args: unknown[]
  ): Promise<Value> {
    checkWanted('call', signal)
    const id = ++this.#lastId
    const unfollow = onAbort(signal, () => void this.#tell('cancel-call', id))
    return this.#call<Value>(method, args, id).finally(unfollow)
  }

  async #evaluate<Value>(method: string, args: unknown[], options: unknown): Promise<Value> {
    const { signal, onTokens, ...sent } = readEmbedOptions(options)
    type Evaluated = { value: Value; tokens: number }
    const { value, tokens } = await this.#callUntil<Evaluated>(signal, method, [...args, sent])
    if (onTokens) guarded(onTokens, this.#log)(tokens)
    return value
  }

  /** For calls that need not fail if the stream has closed. */
  async #tell(method: string, ...args: unknown[]): Promise<void> {
    await this.#call(method, args).catch(() => {})
  }

  #feedOf(call: number, run: number): Feed<Notice> {
    const key = [call, run].join()
    const feed = this.#feeds.get(key) ?? new Feed()
    this.#feeds.set(key, feed)
    if (this.#isDropped) feed.end(dropped())
    return feed
  }

  #take(notice: Notice): void {
    const { call, run, progress, download } = notice
    if (run !== undefined) this.#feedOf(call, run).push(notice)
    const { onProgress, onDownload } = this.#loads.get(call) ?? {}
    if (onProgress && progress !== undefined) guarded(onProgress, this.#log)(progress)
    if (onDownload && download) guarded(onDownload, this.#log)(download)
  }

  #follow(call: number, run: number, started: Started, asked: Asked): Response {
    const { prompt, options, signals } = asked
    const [warnings = [], hasLogprobs = false] = [started.warnings[run], started.logprobs?.[run]]
    let isOver = false
    let latest: Notice = { call }
    const onEnd = (): void => {
      isOver = true
      this.#feeds.delete([call, run].join())
    }
    const response = new Response(
      { log: this.#log, warnings, hasLogprobs, signals, onEnd },
      clientChecks(prompt, options, () => latest),
      (receiver) => {
        this.#feedOf(call, run).watch(
          (notice) => {
            const { update, stats, failure } = notice
            latest = notice
            if (update) receiver.update?.(update)
            else if (failure) receiver.reject(errorOf(failure))
            else receiver.resolve(stats)
            isOver = update === undefined
          },
          (error) => error && !isOver && receiver.reject(error)
        )
        return (type) =>
          type === 'cancel' ? this.#cancels.add([call, run].join()) : this.#tell(type, call, run)
      }
    )
    if (signals.some((signal) => signal.aborted)) response.cancel()
    return response
  }
}

/**
 * Connects to the model that {@link serve} offers at the other end of the stream. If that model is
 * an `Embedder`, write `connect<EmbedderInfo>(stream)` to give `info` its type.
 */
export function connect<Info extends ModelInfo | EmbedderInfo = ModelInfo>(
  stream: Duplex,
  options?: { logger?: Logger }
): RemoteLlm<Info> {
  return new RemoteLlm(stream, options?.logger)
}
