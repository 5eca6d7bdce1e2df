import type { LlmError } from '../core/errors'
import { guarded, type Log } from '../core/logger'
import { Feed } from './feed'

/** What a single response and a batch have in common: the ways to follow them. */
export abstract class BaseResponse<Chunk, Event, Output, Result> {
  protected readonly chunks = new Feed<Chunk>()
  protected readonly typedEvents = new Feed<Event>()
  readonly #ending = new Feed<never>()
  readonly #log: Log

  /** @internal */
  constructor(log: Log) {
    this.#log = log
  }

  /** A started run ends normally with what it has; one that waits rejects with `CANCELLED`. */
  abstract cancel(): Promise<void>

  /** "Answer now": closes the reasoning, and lets no more begin. */
  abstract finishReasoning(): Promise<void>

  protected abstract output(): Output
  protected abstract outcome(): Result
  protected abstract wasCancelled(): boolean

  protected end(error: LlmError | null): void {
    this.chunks.end(error)
    this.typedEvents.end(error)
    this.#ending.end(error)
  }

  /** Resolves at the end, however that comes. */
  protected ended(): Promise<LlmError | null> {
    return new Promise((resolve) => this.#ending.watch(() => {}, resolve))
  }

  /** The raw text, tags included. Leaving the loop early cancels the run. */
  iterate(): AsyncGenerator<Chunk, void> {
    return this.chunks.read(() => this.cancel())
  }

  [Symbol.asyncIterator](): AsyncGenerator<Chunk, void> {
    return this.iterate()
  }

  /** @internal Hermes has no `Symbol.asyncIterator`. There, Babel's `for await` looks for this. */
  '@@asyncIterator'(): AsyncGenerator<Chunk, void> {
    return this.iterate()
  }

  /** The output with its parts told apart. Leaving the loop early cancels the run. */
  events(): AsyncGenerator<Event, void> {
    return this.typedEvents.read(() => this.cancel())
  }

  /** All of the raw text. */
  async await(): Promise<Output> {
    const error = await this.ended()
    if (error) throw error
    return this.output()
  }

  async result(): Promise<Result> {
    await this.await()
    return this.outcome()
  }

  onUpdate(listener: (chunk: Chunk) => unknown): this {
    this.chunks.watch(guarded(listener, this.#log))
    return this
  }

  onFinish(listener: (output: Output) => unknown): this {
    const call = guarded(listener, this.#log)
    return this.#onEnd((error) => !error && call(this.output()))
  }

  onError(listener: (error: LlmError) => unknown): this {
    const call = guarded(listener, this.#log)
    return this.#onEnd((error) => error && call(error))
  }

  onCancel(listener: () => unknown): this {
    const call = guarded<void>(listener, this.#log)
    return this.#onEnd((error) => (error?.code === 'CANCELLED' || this.wasCancelled()) && call())
  }

  #onEnd(action: (error: LlmError | null) => unknown): this {
    this.#ending.watch(() => {}, action)
    return this
  }
}
