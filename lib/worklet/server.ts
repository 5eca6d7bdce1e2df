import type { ChatModel } from '../chat-model'
import type { Hold } from '../conversations/hold'
import { invalid, LlmError } from '../core/errors'
import { Trigger } from '../core/trigger'
import type { Embedder } from '../embedder'
import { BatchResponse } from '../response/batch-response'
import type { Response } from '../response/response'
import { type Answer, type Call, Channel, type Duplex, failureOf, type Started } from './channel'

/** These take and give plain data. */
const PLAIN = [
  'unload',
  'cancel',
  'suspend',
  'resume',
  'forget',
  'messages',
  'rewind',
  'tokenize',
  'detokenize',
  'countTokens',
  'renderPrompt'
] as const

/** These are called on a tool loop's `Hold`, whose id is the first argument. */
const OF_HOLD = ['earlierCalls', 'record', 'release'] as const

/** One client's calls on a model. */
class Server {
  readonly channel: Channel<Call>
  readonly #model: ChatModel | Embedder
  /** For the loads, choices and embedding calls that are under way. */
  readonly #signals = new Map<number, Trigger>()
  readonly #runs = new Map<string, Response>()
  readonly #holds = new Map<unknown, Hold>()
  /** Every run has its signal. */
  readonly #drop = new Trigger()

  constructor(model: ChatModel | Embedder, stream: Duplex) {
    this.#model = model
    this.channel = new Channel(stream, (call) => this.#answer(call))
  }

  async end(): Promise<void> {
    const endings = [...this.#runs.values()].map((response) => response.await())
    for (const trigger of [this.#drop, ...this.#signals.values()]) trigger.abort()
    await Promise.allSettled([
      ...endings,
      ...[...this.#holds.values()].map((hold) => hold.release())
    ])
  }

  async #answer(call: Call): Promise<Answer> {
    try {
      return { value: await this.#perform(call), info: this.#model.info }
    } catch (error) {
      return { failure: failureOf(error), info: this.#model.info }
    }
  }

  #perform({ id, method, args }: Call): unknown {
    if (PLAIN.some((name) => name === method)) return this.#call(method, args)
    if (method === 'inspect' || method === 'readConversation') {
      return this.#call(method, args, this.#model.constructor)
    }
    if (method === 'hold') return this.#hold(args)
    if (OF_HOLD.some((name) => name === method)) return this.#callHold(method, args)
    if (method === 'load') return this.#load(id)
    if (method === 'cancel-load' || method === 'cancel-call')
      return this.#signals.get(Number(args[0]))?.abort()
    if (method === 'run' || method === 'complete') return this.#run(id, method, args)
    if (method === 'choose') return this.#choose(id, args)
    if (method === 'embed' || method === 'rank') return this.#embed(id, method, args)
    if (method === 'cancel-runs')
      return Promise.all(args.map((key) => this.#runs.get(String(key))?.cancel()))
    if (method === 'finish-reasoning') return this.#runs.get(args.join())?.finishReasoning()
    throw new LlmError('UNSUPPORTED', `The worklet has no '${method}'. Give both ends one version.`)
  }

  #call<Value>(method: string, args: unknown[], owner: object = this.#model): Promise<Value> {
    const member = Reflect.get(owner, method)
    if (member) return Reflect.apply(member, owner, args)
    throw new LlmError(
      'UNSUPPORTED',
      `The model in the worklet is of a kind that has no ${method}().`
    )
  }

  async #hold(args: unknown[]): Promise<number> {
    const hold = await this.#call<Hold>('hold', args)
    this.#holds.set(hold.id, hold)
    if (this.#drop.aborted) await hold.release()
    return hold.id
  }

  #callHold(method: string, [id, ...args]: unknown[]): Promise<unknown> {
    const hold = this.#holds.get(id)
    if (!hold) throw invalid("a tool loop's id", method, id)
    if (method === 'release') this.#holds.delete(id)
    return this.#call(method, args, hold)
  }

  async #withSignal<Value>(
    call: number,
    action: (signal: Trigger) => Promise<Value>
  ): Promise<Value> {
    const signal = new Trigger()
    this.#signals.set(call, signal)
    try {
      return await action(signal)
    } finally {
      this.#signals.delete(call)
    }
  }

  #load(call: number): Promise<void> {
    return this.#withSignal(call, (signal) =>
      this.#model.load({
        signal,
        onProgress: (progress) => this.channel.tell({ call, progress }),
        onDownload: (download) => this.channel.tell({ call, download })
      })
    )
  }

  #choose(call: number, [prompt, choices, options]: unknown[]): Promise<unknown> {
    return this.#withSignal(call, (signal) =>
      this.#call('choose', [prompt, choices, { ...Object(options), signal }])
    )
  }

  /** The options are the last argument. */
  #embed(
    call: number,
    method: string,
    args: unknown[]
  ): Promise<{ value: unknown; tokens: number }> {
    return this.#withSignal(call, async (signal) => {
      let tokens = 0
      const onTokens = (count: number): void => {
        tokens = count
      }
      const value = await this.#call(
        method,
        args.with(-1, { ...Object(args.at(-1)), signal, onTokens })
      )
      return { value, tokens }
    })
  }

  async #run(call: number, method: string, [input, options]: unknown[]): Promise<Started> {
    const args = [input, { ...Object(options), signal: this.#drop }]
    const started = await this.#call<Response | BatchResponse>(method, args)
    const isBatch = started instanceof BatchResponse
    const responses = isBatch ? [...started.responses.values()] : [started]
    for (const [run, response] of responses.entries()) this.#relay(call, run, response)
    return {
      ids: isBatch ? started.ids : undefined,
      warnings: responses.map((response) => response.warnings),
      logprobs: responses.map((response) => response.hasLogprobs)
    }
  }

  #relay(call: number, run: number, response: Response): void {
    const key = [call, run].join()
    const end = (notice: object): void => {
      this.#runs.delete(key)
      this.channel.tell({ call, run, ...notice })
    }
    this.#runs.set(key, response)
    let hasText = false
    response.onEvent((event) => {
      if (event.type === 'object') return
      const begunAnswer = event.type === 'text' && !hasText ? response.begunAnswer : undefined
      hasText ||= event.type === 'text'
      // JSON would leave out an error's message.
      const sent =
        'error' in event ? { ...event, error: failureOf(event.error) as LlmError } : event
      this.channel.tell({ call, run, update: { type: 'event', event: sent }, begunAnswer })
    })
    response
      .onUpdate((text) =>
        this.channel.tell({ call, run, update: { type: 'chunk', kind: 'raw', text } })
      )
      .onFinish(() => end({ stats: response.stats, object: response.object }))
      .onError((error) => end({ failure: failureOf(error) }))
  }
}

/**
 * Offers a model to the other end of the stream, where {@link connect} is called. The promise
 * resolves once the stream has closed and its runs have been cancelled. The model is not unloaded.
 */
export async function serve(model: ChatModel | Embedder, stream: Duplex): Promise<void> {
  if (typeof model?.load !== 'function') throw invalid('an Llm or an Embedder', 'the model', model)
  const server = new Server(model, stream)
  await server.channel.closed
  await server.end()
}
