import { invalid, LlmError } from '../core/errors'
import { Trigger } from '../core/trigger'
import type { Llm } from '../llm'
import type { Prompt } from '../options/prompt'
import type { RunOptions } from '../options/run'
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
  'tokenize',
  'detokenize',
  'countTokens',
  'renderPrompt'
] as const

/** One client's calls on a model. */
class Server {
  readonly channel: Channel<Call>
  readonly #model: Llm
  readonly #loads = new Map<number, Trigger>()
  readonly #runs = new Map<string, Response>()
  /** Every run has its signal. */
  readonly #drop = new Trigger()

  constructor(model: Llm, stream: Duplex) {
    this.#model = model
    this.channel = new Channel(stream, (call) => this.#answer(call))
  }

  async end(): Promise<void> {
    const endings = [...this.#runs.values()].map((response) => response.await())
    for (const trigger of [this.#drop, ...this.#loads.values()]) trigger.abort()
    await Promise.allSettled(endings)
  }

  async #answer(call: Call): Promise<Answer> {
    try {
      return { value: await this.#perform(call), info: this.#model.info }
    } catch (error) {
      return { failure: failureOf(error), info: this.#model.info }
    }
  }

  #perform({ id, method, args }: Call): unknown {
    const plain = PLAIN.find((name) => name === method)
    if (plain) return Reflect.apply(this.#model[plain], this.#model, args)
    if (method === 'load') return this.#load(id)
    if (method === 'cancel-load') return this.#loads.get(Number(args[0]))?.abort()
    if (method === 'run') return this.#run(id, args[0] as Prompt, args[1] as RunOptions)
    if (method === 'cancel-run') return this.#runs.get(args.join())?.cancel()
    if (method === 'finish-reasoning') return this.#runs.get(args.join())?.finishReasoning()
    throw new LlmError('UNSUPPORTED', `The worklet has no '${method}'. Give both ends one version.`)
  }

  async #load(call: number): Promise<void> {
    const signal = new Trigger()
    this.#loads.set(call, signal)
    try {
      await this.#model.load({
        signal,
        onProgress: (progress) => this.channel.tell({ call, progress }),
        onDownload: (download) => this.channel.tell({ call, download })
      })
    } finally {
      this.#loads.delete(call)
    }
  }

  async #run(call: number, prompt: Prompt, options: RunOptions): Promise<Started> {
    const started: Response | BatchResponse = await this.#model.run(prompt, {
      ...options,
      signal: this.#drop
    })
    const batch = started instanceof BatchResponse ? started : null
    const responses = batch ? [...batch.responses.values()] : [started]
    for (const [run, response] of responses.entries()) this.#relay(call, run, response)
    return { ids: batch?.ids, warnings: responses.map((response) => response.warnings) }
  }

  #relay(call: number, run: number, response: Response): void {
    const key = [call, run].join()
    const end = (news: object): void => {
      this.#runs.delete(key)
      this.channel.tell({ call, run, ...news })
    }
    this.#runs.set(key, response)
    response.onEvent((event) => this.channel.tell({ call, run, update: { type: 'event', event } }))
    response
      .onUpdate((text) =>
        this.channel.tell({ call, run, update: { type: 'chunk', kind: 'raw', text } })
      )
      .onFinish(() => end({ stats: response.stats }))
      .onError((error) => end({ failure: failureOf(error) }))
  }
}

/**
 * Lets the other end of the stream use the model. Resolves once the stream has closed and its runs
 * have been cancelled; the model stays as it is.
 */
export async function serve(model: Llm, stream: Duplex): Promise<void> {
  if (typeof model?.run !== 'function') throw invalid('an Llm', 'the model', model)
  const server = new Server(model, stream)
  await server.channel.closed
  await server.end()
}
