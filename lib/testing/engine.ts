// Takes the commands of one native engine, and answers them from a script. One run goes at a time.
import { asStored } from '../conversations/chat'
import { LlmError, reasonOf } from '../core/errors'
import type { ModelInfo } from '../core/types'
import type { Binding } from '../native/binding'
import type { Command, Notice } from '../native/messages'
import { promptOf } from '../options/saved-messages'
import type { StoredChat } from '../protocol/chat'
import type { RunInput } from '../protocol/commands'
import type { ScriptedFiles } from './files'
import { ScriptedRun, wordsOf } from './run'
import { type Reply, type Request, wholeReply } from './script'

export const INFO: Omit<ModelInfo, 'sampling'> = {
  ...{ name: 'Scripted', architecture: 'scripted', parameters: 0, bytes: 0, quantization: '' },
  ...{ backend: 'cpu', device: 'Script', gpus: [], gpuLayers: 0, threads: 1, parallel: 1 },
  ...{ trainedContext: 4096, contextSize: 4096, contextPerRun: 4096, speculative: 'off' },
  ...{ flashAttention: true, cacheTypeK: 'f16', cacheTypeV: 'f16', vision: true, tools: true },
  audio: true,
  gpuCheck: null,
  reasoning: { startTag: '<think>', endTag: '</think>', forcedOpen: false }
}

/** What outlives a load. */
interface Shared {
  delay: number
  files: ScriptedFiles
  replyTo(request: Request): Reply | Promise<Reply>
}

function requestOf({ messages, tools }: StoredChat): Request {
  const all = promptOf({ messages, tools })
  return { messages: all.slice(0, messages.length), tools: all.slice(messages.length) } as Request
}

function chatOf({ chat, raw }: RunInput): StoredChat {
  const content = raw?.tokens?.map((token) => String.fromCodePoint(token)).join('') ?? raw?.text
  if (content !== undefined) return { messages: [{ role: 'user', content }], tools: [] }
  return { ...chat, messages: chat.messages.map(asStored) }
}

function rendered(input: RunInput): string {
  const { messages, tools } = chatOf(input)
  const instruction = input.raw ? '' : input.params.instruction
  const lines = [
    ...tools.map(({ name, description }) => `tool ${name}: ${description}`),
    ...messages.map(({ role, content }) => `${role}: ${content}`),
    ...(instruction ? [instruction] : [])
  ]
  return `${lines.join('\n')}\nassistant: `
}

export class ScriptedEngine implements Omit<Binding, 'devices' | 'shutDown'> {
  readonly #shared: Shared
  readonly #runs = new Map<number, ScriptedRun>()
  readonly #sleepers = new Set<() => void>()
  #listener = (_notices: string): void => {}
  /** Resolves when the one slot is free. */
  #slot: Promise<unknown> = Promise.resolve()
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
    this.#slot
      .then(() => this.#inSlot(() => {}))
      .then(() => this.#notify({ command: 0, type: 'closed', reason: '' }))
  }

  keepAlive(): void {}

  release(): void {}

  resolvePath(path: string): string {
    return path
  }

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
      case 'open-conversation':
        return this.#shared.files.open(command)
      case 'save-conversation':
        return this.#shared.files.save(command)
      case 'withdraw-state':
        return undefined
      case 'tokenize':
        return Array.from(command.text, (character) => character.codePointAt(0))
      case 'detokenize':
        return command.tokens.map((token) => String.fromCodePoint(token)).join('')
      case 'render':
        return rendered(command.input)
      case 'count':
        return wordsOf(rendered(command.input)).length
      default:
        throw new LlmError('UNSUPPORTED', `A scripted model has no '${command.type}'.`)
    }
  }

  #inSlot<Value>(action: () => Value | Promise<Value>): Promise<Value> {
    const done = this.#slot.then(action)
    this.#slot = done.catch(() => {})
    return done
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
    return this.#inSlot(async () => {
      try {
        while (this.#isSuspended && !run.isCancelled) await this.#sleep()
        this.#current = id
        return run.isCancelled ? undefined : await this.#run(id, run, input)
      } finally {
        this.#runs.delete(id)
      }
    })
  }

  async #run(id: number, run: ScriptedRun, input: RunInput): Promise<unknown> {
    const { turn, continues_reply, prefill_only } = input
    if (turn && this.#shared.files.open(turn).chat) return undefined
    const chat = chatOf(input)
    if (continues_reply && chat.messages.at(-1)?.role !== 'assistant') {
      throw new LlmError(
        'INVALID_ARGUMENT',
        'continueReply needs a chat that ends with an assistant message.'
      )
    }
    if (!prefill_only) await run.write(wholeReply(await this.#shared.replyTo(requestOf(chat))))
    if (turn && (run.hasWritten || !run.isCutShort)) this.#notify({ command: id, ...run.record() })
    return run.stats(wordsOf(rendered(input)).length)
  }
}
