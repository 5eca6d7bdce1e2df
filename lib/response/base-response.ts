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

  /**
   * Cancels the run, and resolves when it has ended. A run that has started ends normally with the
   * output that it has. A run that is still waiting fails with `CANCELLED`.
   */
  abstract cancel(): Promise<void>

  /**
   * Ends the model's thought so that the answer begins, as an "answer now" button does. If the
   * thought has not begun, it is skipped. See [reasoning budgets](docs/reasoning.md).
   */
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

  /**
   * Streams the raw text in chunks of valid UTF-8. The raw text includes the thought and its tags,
   * even a start tag that the chat template wrote. Leaving the loop early cancels the response.
   */
  iterate(): AsyncGenerator<Chunk, void> {
    return this.chunks.read(() => this.cancel())
  }

  /** Lets `for await` read the response itself, with the same chunks as `iterate()`. */
  [Symbol.asyncIterator](): AsyncGenerator<Chunk, void> {
    return this.iterate()
  }

  /** @internal Hermes has no `Symbol.asyncIterator`. There, Babel's `for await` looks for this. */
  '@@asyncIterator'(): AsyncGenerator<Chunk, void> {
    return this.iterate()
  }

  /**
   * Streams the output as events, which tell the thought, the answer and the tool calls apart.
   * Leaving the loop early cancels the response.
   */
  events(): AsyncGenerator<Event, void> {
    return this.typedEvents.read(() => this.cancel())
  }

  /**
   * Waits for the end, and gives all of the raw text. The promise rejects if the response fails.
   */
  async await(): Promise<Output> {
    const error = await this.ended()
    if (error) throw error
    return this.output()
  }

  /**
   * Waits for the end, and gives the answer, the thought, the tool calls and the stats. The promise
   * rejects if the response fails.
   */
  async result(): Promise<Result> {
    await this.await()
    return this.outcome()
  }

  /** Calls the listener with each chunk of raw text. Returns the response, for chaining. */
  onUpdate(listener: (chunk: Chunk) => unknown): this {
    this.chunks.watch(guarded(listener, this.#log))
    return this
  }

  /**
   * Calls the listener with what `await()` gives, if the response ends without an error. Returns
   * the response, for chaining.
   */
  onFinish(listener: (output: Output) => unknown): this {
    const call = guarded(listener, this.#log)
    return this.#onEnd((error) => !error && call(this.output()))
  }

  /**
   * Calls the listener with the error, if the response fails. Returns the response, for chaining.
   */
  onError(listener: (error: LlmError) => unknown): this {
    const call = guarded(listener, this.#log)
    return this.#onEnd((error) => error && call(error))
  }

  /**
   * Calls the listener at the end, if the response was cancelled. Returns the response, for
   * chaining.
   */
  onCancel(listener: () => unknown): this {
    const call = guarded<void>(listener, this.#log)
    return this.#onEnd((error) => (error?.code === 'CANCELLED' || this.wasCancelled()) && call())
  }

  #onEnd(action: (error: LlmError | null) => unknown): this {
    this.#ending.watch(() => {}, action)
    return this
  }
}
