import type { LlmError } from '../core/errors'
import type { Log } from '../core/logger'
import type { Result, RunEvent } from '../core/types'
import { BaseResponse } from './base-response'
import type { Response } from './response'

type Finished = { id: string; output: string; result: Result }

/**
 * The output of a [batch](docs/api.md#batches). Each chunk, event and result carries the `id` of
 * its prompt, and lists are in the order of the prompts.
 *
 * If one run fails, the others go on. The batch fails with the first error once all runs have
 * ended, and `responses` still has the output of each.
 *
 * @category Responses
 */
export class BatchResponse extends BaseResponse<
  { id: string; chunk: string },
  { id: string; event: RunEvent },
  { id: string; output: string }[],
  ({ id: string } & Result)[]
> {
  /** Each run's own response by its id, in the order of the prompts. */
  readonly responses: ReadonlyMap<string, Response>
  #finished: Finished[] = []

  /** @internal */
  constructor(responses: Map<string, Response>, log: Log) {
    super(log)
    this.responses = responses
    const endings = [...responses].map(async ([id, response]): Promise<Finished> => {
      response.onUpdate((chunk) => this.chunks.push({ id, chunk }))
      response.onEvent((event) => this.typedEvents.push({ id, event }))
      return { id, output: (await response.await()).join(''), result: await response.result() }
    })
    Promise.allSettled(endings).then((settled) => {
      this.#finished = settled.flatMap((each) => (each.status === 'fulfilled' ? each.value : []))
      const failure = settled.find((each) => each.status === 'rejected')
      this.end(failure ? (failure.reason as LlmError) : null)
    })
  }

  /** The ids of the runs, in the order of the prompts. */
  get ids(): string[] {
    return [...this.responses.keys()]
  }

  /** Cancels every run of the batch, and resolves when all have ended. */
  async cancel(): Promise<void> {
    for (const response of this.responses.values()) response.cancel()
    await this.ended()
  }

  /** Ends the thought of every run in the batch, so that the answers begin. */
  async finishReasoning(): Promise<void> {
    await Promise.all([...this.responses.values()].map((response) => response.finishReasoning()))
  }

  protected output(): { id: string; output: string }[] {
    return this.#finished.map(({ id, output }) => ({ id, output }))
  }

  protected outcome(): ({ id: string } & Result)[] {
    return this.#finished.map(({ id, result }) => ({ id, ...result }))
  }

  protected wasCancelled(): boolean {
    return this.#finished.some(({ result }) => result.stats.stopReason === 'cancelled')
  }
}
