// Takes the commands of one native engine, and answers them from a script. One run goes at a time.
import { LlmError, reasonOf } from '../core/errors'
import type { ModelInfo } from '../core/types'
import type { Binding } from '../native/binding'
import type { Command, Notice } from '../native/messages'
import { promptOf, type StoredChat } from '../options/saved-messages'
import type { RunInput } from '../protocol/commands'
import { extended, NO_CHAT, rendered, rewound, withReply } from './chats'
import { ScriptedRun, wordsOf } from './run'
import { type Reply, type Request, wholeReply } from './script'

export const INFO: Omit<ModelInfo, 'sampling'> = {
  ...{ name: 'Scripted', architecture: 'scripted', parameters: 0, bytes: 0, quantization: '' },
  ...{ backend: 'cpu', device: 'Script', gpus: [], gpuLayers: 0, threads: 1, parallel: 1 },
  ...{ trainedContext: 4096, contextSize: 4096, contextPerRun: 4096, speculative: 'off' },
  ...{ flashAttention: true, cacheTypeK: 'f16', cacheTypeV: 'f16', vision: true, tools: true },
  gpuCheck: null,
  reasoning: { startTag: '<think>', endTag: '</think>', forcedOpen: false }
}

/** What outlives a load. */
interface Shared {
  delay: number
  /** In place of conversations' files. */
  saved: Map<string, StoredChat>
  replyTo(request: Request): Reply | Promise<Reply>
}

function requestOf({ messages, tools }: StoredChat): Request {
  const all = promptOf({ messages, tools })
  return { messages: all.slice(0, messages.length), tools: all.slice(messages.length) } as Request
}

export class ScriptedEngine implements Omit<Binding, 'devices' | 'shutDown'> {
  readonly #shared: Shared
  readonly #chats = new Map<string, StoredChat>()
  readonly #runs = new Map<number, ScriptedRun>()
  readonly #sleepers = new Set<() => void>()
  #listener = (_notices: string): void => {}
  #queue: Promise<unknown> = Promise.resolve()
  #current = 0
  #isSuspended = false

  constructor(shared: Shared) {
    this.#shared = shared
  }

  open(listener: (notices: string) => void): number {
    this.#listener = listener
    return 0
  }

  post(_handle: number, command: number, type: string, body: string): void {
    this.#perform(command, { type, ...JSON.parse(body) }).then(
      (value) => this.#notify({ command, type: 'result', value }),
      (error) => this.#fail(command, error)
    )
  }

  close(): void {
    this.#cancel([...this.#runs.keys()])
    // The results of the runs come first.
    this.#inTurn(() => {})
      .then(() => this.#inTurn(() => {}))
      .then(() => this.#notify({ command: 0, type: 'closed', reason: '' }))
  }

  keepAlive(): void {}

  release(): void {}

  #notify(notice: Notice): void {
    this.#listener(JSON.stringify([notice]))
  }

  #fail(command: number, error: unknown): void {
    const code = error instanceof LlmError ? error.code : 'BACKEND_FAILED'
    this.#notify({ command, type: 'error', code, message: reasonOf(error) } as Notice)
  }

  async #perform(id: number, command: Command): Promise<unknown> {
    switch (command.type) {
      case 'run':
        return this.#queueRun(id, command.input)
      case 'cancel':
        return this.#cancel(command.runs ?? [...this.#runs.keys()])
      case 'finish-reasoning':
        return void Object.assign(this.#runs.get(command.run) ?? {}, { finishesReasoning: true })
      case 'suspend':
        this.#isSuspended = command.suspended
        return this.#wake()
      case 'messages':
        return this.#inTurn(() => this.#chatOf(command.cache_key))
      case 'forget':
        return this.#inTurn(() => void this.#chats.delete(command.cache_key))
      case 'rewind':
        return this.#inTurn(() => {
          const chat = rewound(this.#chatOf(command.cache_key), command.count)
          this.#keep(command.cache_key, chat, this.#shared.saved.has(command.cache_key))
        })
      case 'tokenize':
        return Array.from(command.text, (character) => character.codePointAt(0))
      case 'detokenize':
        return command.tokens.map((token) => String.fromCodePoint(token)).join('')
      case 'render':
        return rendered(this.#withHistory(command.input))
      case 'count':
        return wordsOf(rendered(this.#withHistory(command.input))).length
      default:
        throw new LlmError('UNSUPPORTED', `A scripted model has no '${command.type}'.`)
    }
  }

  #inTurn<Value>(action: () => Value | Promise<Value>): Promise<Value> {
    const done = this.#queue.then(action)
    this.#queue = done.catch(() => {})
    return done
  }

  #chatOf(key: string): StoredChat {
    return this.#chats.get(key) ?? this.#shared.saved.get(key) ?? NO_CHAT
  }

  #withHistory({ cache_key, chat, raw }: RunInput): StoredChat {
    const content = raw?.tokens?.map((token) => String.fromCodePoint(token)).join('') ?? raw?.text
    if (content !== undefined) return { messages: [{ role: 'user', content }], tools: [] }
    return extended(this.#chatOf(cache_key), chat)
  }

  #keep(key: string, chat: StoredChat, saves: boolean): void {
    if (key !== '') this.#chats.set(key, chat)
    if (saves) this.#shared.saved.set(key, chat)
  }

  #wake(): void {
    for (const wake of [...this.#sleepers]) wake()
  }

  /** Resolves at a cancel or a resumption, or after `delay`. */
  #sleep(delay?: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer)
        this.#sleepers.delete(wake)
        resolve()
      }
      const timer = delay === undefined ? undefined : setTimeout(wake, delay)
      this.#sleepers.add(wake)
    })
  }

  #cancel(ids: number[]): void {
    for (const id of ids) {
      const run = this.#runs.get(id)
      if (run === undefined) continue
      run.isCancelled = true
      if (id !== this.#current)
        this.#fail(id, new LlmError('CANCELLED', 'The run was cancelled before it started.'))
    }
    this.#wake()
  }

  #queueRun(id: number, input: RunInput): Promise<unknown> {
    const pause = async (): Promise<void> => {
      if (this.#shared.delay > 0 && !run.isCancelled) await this.#sleep(this.#shared.delay)
      while (this.#isSuspended && !run.isCancelled) await this.#sleep()
    }
    const run = new ScriptedRun(input, (update) => this.#notify({ command: id, ...update }), pause)
    this.#runs.set(id, run)
    return this.#inTurn(async () => {
      try {
        while (this.#isSuspended && !run.isCancelled) await this.#sleep()
        this.#current = id
        return run.isCancelled ? undefined : await this.#run(run, input)
      } finally {
        this.#runs.delete(id)
      }
    })
  }

  async #run(run: ScriptedRun, input: RunInput): Promise<unknown> {
    const { cache_key, continues_reply, prefill_only, saving, params } = input
    const chat = this.#withHistory(input)
    if (continues_reply && chat.messages.at(-1)?.role !== 'assistant') {
      throw new LlmError(
        'INVALID_ARGUMENT',
        'continueReply needs a chat that ends with an assistant message.'
      )
    }
    if (prefill_only) {
      this.#keep(cache_key, chat, saving !== 'nothing')
    } else {
      await run.write(wholeReply(await this.#shared.replyTo(requestOf(chat))))
    }
    if (run.hasWritten || (!prefill_only && !run.isCancelled)) {
      const { reasoning_content, ...answer } = run.message
      const reply = params.remove_thinking_from_context ? answer : run.message
      this.#keep(cache_key, withReply(chat, reply, continues_reply), saving !== 'nothing')
    }
    return run.stats(wordsOf(rendered(chat)).length)
  }
}
