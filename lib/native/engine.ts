import { LlmError, reasonOf } from '../core/errors'
import { Gathering } from '../core/gathering'
import { toJson } from '../core/json'
import type { Log } from '../core/logger'
import type { GpuLost } from '../protocol/loading'
import type { Binding } from './binding'
import type { Command, Notice, Update } from './messages'
import { followRuntime } from './runtime'

/** The part of the addon that one engine uses. */
export type EngineBinding = Omit<Binding, 'devices' | 'shutDown'>

/** Takes what a command leads to: updates, then one result or one error. */
export interface Receiver {
  update?(update: Update): void
  resolve(value: unknown): void
  reject(error: LlmError): void
}

interface Pending {
  /** Whether it is work, which waits while the engine is suspended. */
  isWork: boolean
  receiver: Receiver
}

const WORK: Command['type'][] = ['run', 'finetune', 'embed']

/** One native engine, from its start to its end. It keeps the process alive only while busy. */
export class Engine {
  onGpuLost = (_loss: GpuLost): void => {}
  readonly #binding: EngineBinding
  readonly #log: Log
  readonly #handle: number
  readonly #pending = new Map<number, Pending>()
  readonly #cancels = new Gathering<number>((runs) => this.tell({ type: 'cancel', runs }))
  readonly #suspendedBy = new Set<'app' | 'runtime'>()
  readonly #unfollow: () => void
  readonly #closed: Promise<void>
  readonly #onFailure: () => void
  #onClosed = (): void => {}
  /** An engine that is `draining` has been asked to close, and still serves those who hold it. */
  #state: 'open' | 'draining' | 'closing' | 'closed' = 'open'
  readonly #holds = new Set<symbol>()
  #suspendedSince: number | undefined
  #suspendedFor = 0
  #isAbandoned = false
  #lastId = 0

  /** `onFailure` is called if the engine ends without having been closed. */
  constructor(binding: EngineBinding, log: Log, onFailure: () => void) {
    this.#binding = binding
    this.#onFailure = onFailure
    this.#log = log
    try {
      this.#handle = this.#binding.open((notices) => this.#receive(notices))
    } catch (cause) {
      const message = `The system has no memory for another thread: ${reasonOf(cause)}`
      throw new LlmError('MODEL_LOAD_FAILED', message, { cause, reason: 'out-of-memory' })
    }
    this.#closed = new Promise((resolve) => {
      this.#onClosed = resolve
    })
    this.#unfollow = followRuntime((isSuspended) => this.suspend('runtime', isSuspended))
  }

  /** Returns the id by which other commands can name this one. */
  send(command: Command, receiver: Receiver): number {
    this.#cancels.flush()
    const id = ++this.#lastId
    if (this.#state === 'closing' || this.#state === 'closed') {
      receiver.reject(new LlmError('NOT_LOADED', 'The model has been unloaded. Call load().'))
      return id
    }
    const { type, ...body } = command
    this.#binding.post(this.#handle, id, type, toJson(body))
    this.#pending.set(id, { isWork: WORK.includes(type), receiver })
    this.#review()
    return id
  }

  ask<Value>(command: Command, update?: (update: Update) => void): Promise<Value> {
    return new Promise((resolve, reject) => this.send(command, { update, resolve, reject }))
  }

  /** Resolves once the engine has acted, or has ended. It never rejects for that. */
  tell(command: Command): Promise<void> {
    return new Promise((resolve) => {
      this.send(command, { resolve: () => resolve(), reject: () => resolve() })
    })
  }

  /** Takes the id that `send` gave for a run or a call. */
  cancel(run: number): Promise<void> {
    this.#expectEnd(run)
    return this.#cancels.add(run)
  }

  /** Any finetuning is cancelled too. */
  cancelAll(): Promise<void> {
    for (const id of this.#pending.keys()) this.#expectEnd(id)
    return this.tell({ type: 'cancel', runs: undefined })
  }

  /** Work that is cancelled ends even while the engine is suspended. */
  #expectEnd(id: number): void {
    const entry = this.#pending.get(id)
    if (entry?.isWork) this.#pending.set(id, { ...entry, isWork: false })
  }

  /** The engine works only while neither the app nor the runtime has it suspended. */
  suspend(by: 'app' | 'runtime', isSuspended: boolean): Promise<void> {
    if (isSuspended) this.#suspendedBy.add(by)
    else this.#suspendedBy.delete(by)
    const now = Date.now()
    this.#suspendedFor += now - (this.#suspendedSince ?? now)
    this.#suspendedSince = this.#suspendedBy.size > 0 ? now : undefined
    return this.tell({ type: 'suspend', suspended: this.#suspendedBy.size > 0 })
  }

  /** Milliseconds on a clock that stands still while the engine is suspended. */
  runningTime(): number {
    return (this.#suspendedSince ?? Date.now()) - this.#suspendedFor
  }

  resolvePath(path: string): string {
    return this.#binding.resolvePath(path.toWellFormed())
  }

  /** For work of several commands: the engine does not close until the returned function is called. */
  hold(): () => void {
    const hold = Symbol()
    this.#holds.add(hold)
    return () => void (this.#holds.delete(hold) && this.#review())
  }

  close(): Promise<void> {
    this.#cancels.flush()
    if (this.#state === 'open') this.#state = 'draining'
    this.#review()
    return this.#closed
  }

  /** Its model was collected as garbage: close once the runs that remain are over. */
  abandon(): void {
    this.#isAbandoned = true
    this.#review()
  }

  /** Whether any command will be answered without a `resume()`. */
  #expectsAnswer(): boolean {
    if (this.#suspendedBy.size === 0) return this.#pending.size > 0
    return [...this.#pending.values()].some(({ isWork }) => !isWork)
  }

  #review(): void {
    const isDone = this.#isAbandoned && this.#state === 'open' && this.#pending.size === 0
    if ((isDone || this.#state === 'draining') && this.#holds.size === 0) {
      this.#state = 'closing'
      this.#binding.close(this.#handle)
    }
    this.#binding.keepAlive(this.#handle, this.#expectsAnswer() || this.#state === 'closing')
  }

  #receive(notices: string): void {
    for (const notice of JSON.parse(notices) as Notice[]) {
      try {
        this.#dispatch(notice)
      } catch (error) {
        // An exception that reached native code would end the process on Bare.
        this.#log('error', `A listener threw: ${reasonOf(error)}`)
      }
    }
  }

  #dispatch(notice: Notice): void {
    if (notice.type === 'log') this.#log(notice.level, notice.message)
    else if (notice.type === 'gpu-lost') this.onGpuLost(notice)
    else if (notice.type === 'closed') this.#finish(notice.reason)
    else if (notice.type === 'result') this.#settle(notice.command)?.resolve(notice.value)
    else if (notice.type !== 'error') this.#pending.get(notice.command)?.receiver.update?.(notice)
    else
      this.#settle(notice.command)?.reject(
        new LlmError(notice.code, notice.message, { reason: notice.reason })
      )
  }

  #settle(id: number): Receiver | undefined {
    const entry = this.#pending.get(id)
    this.#pending.delete(id)
    this.#review()
    return entry?.receiver
  }

  #finish(reason: string): void {
    const isFailure = this.#state === 'open'
    this.#state = 'closed'
    if (isFailure) this.#onFailure()
    this.#unfollow()
    this.#binding.release(this.#handle)
    for (const id of [...this.#pending.keys()]) {
      this.#settle(id)?.reject(
        new LlmError(
          'BACKEND_FAILED',
          `The engine stopped, and the model is unloaded. Call load() again. ${reason && `Cause: ${reason}`}`.trim()
        )
      )
    }
    this.#onClosed()
  }
}
