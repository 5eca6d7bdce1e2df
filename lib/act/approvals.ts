// The user's decisions on the calls that need approval.
import { type EarlierCalls, keyOf, NOT_RUN } from '../conversations/earlier-calls'
import { LlmError, reasonOf } from '../core/errors'
import { unlessAborted } from '../core/trigger'
import type { Signal, ToolCall } from '../core/types'
import type { LoopOptions } from './options'
import type { Steps } from './steps'
import { type Executor, pendingResult, type ToolResult, unknownResult } from './tools'

type Decision =
  | { is: 'approved' | 'refused' | 'open' }
  /** A function of the app's has thrown. */
  | { is: 'failed'; cause: unknown }

const keyOfCall = ({ name, argumentsText }: ToolCall): string => keyOf(name, argumentsText)

function notRun(
  { id, name }: ToolCall,
  content: string,
  message: string,
  options?: { cause: unknown }
): ToolResult {
  return { id, name, content, error: new LlmError('NOT_APPROVED', message, options) }
}

async function isNeeded({ needsApproval }: Executor, call: ToolCall): Promise<boolean> {
  return Boolean(
    typeof needsApproval === 'function' ? await needsApproval(call.arguments) : needsApproval
  )
}

export class Approvals {
  readonly #approve: LoopOptions['approve']
  readonly #steps: Steps
  /** By id: what the app has decided about an earlier loop's calls. Each is used once. */
  readonly #given: Map<string, boolean>
  /** The keys of this turn's refused calls. The user is not asked about an equal one again. */
  readonly #refused = new Set<string>()
  #lastQuestion: Promise<unknown> = Promise.resolve()

  constructor({ approve, approvals }: LoopOptions, steps: Steps) {
    this.#approve = approve
    this.#given = new Map(approvals)
    this.#steps = steps
  }

  recall({ pending, refused }: EarlierCalls): void {
    for (const { id } of pending) this.#steps.notePending(id)
    for (const call of refused) this.#refused.add(keyOf(call.name, call.arguments))
  }

  /**
   * Undefined if the call may run, and else its result. It rejects only if the conversation cannot be
   * saved, and the call is then still pending.
   */
  async check(
    call: ToolCall,
    executor: Executor | undefined,
    signal: Signal
  ): Promise<ToolResult | undefined> {
    const decision = await this.#decide(call, executor, signal)
    const wasPending = this.#steps.isPending(call.id)
    if (decision.is === 'refused')
      return notRun(call, NOT_RUN.refused, 'The user has refused the call.')
    if (decision.is === 'failed') {
      const { cause } = decision
      return notRun(call, NOT_RUN.notAsked, `Cannot ask for approval: ${reasonOf(cause)}`, {
        cause
      })
    }
    if (decision.is === 'open' || (wasPending && signal.aborted)) return pendingResult(call)
    if (wasPending) await this.#steps.record(unknownResult(call))
    return undefined
  }

  async #decide(call: ToolCall, executor: Executor | undefined, signal: Signal): Promise<Decision> {
    const given = this.#given.get(call.id)
    this.#given.delete(call.id)
    if (given !== undefined) return this.#note(call, given)
    // A call that cannot run fails by itself, and is nothing to ask the user about.
    if (executor === undefined || call.error) return { is: 'approved' }
    try {
      if ((await unlessAborted(isNeeded(executor, call), signal)) === false)
        return { is: 'approved' }
    } catch (cause) {
      return { is: 'failed', cause }
    }
    if (this.#refused.has(keyOfCall(call))) return { is: 'refused' }
    if (this.#approve === undefined) return { is: 'open' }

    // The app may be killed while the user thinks.
    await this.#steps.record(pendingResult(call))
    const asked = this.#lastQuestion.then(() => this.#ask(call, signal))
    this.#lastQuestion = asked
    return asked
  }

  /** One call at a time, as a screen has room for one question. It never rejects. */
  async #ask(call: ToolCall, signal: Signal): Promise<Decision> {
    if (signal.aborted) return { is: 'open' }
    if (this.#refused.has(keyOfCall(call))) return { is: 'refused' }
    const answered = async (): Promise<boolean> => (await this.#approve?.(call)) === true
    try {
      const answer = await this.#steps.withClockStopped(unlessAborted(answered(), signal))
      return answer === undefined ? { is: 'open' } : this.#note(call, answer)
    } catch (cause) {
      return { is: 'failed', cause }
    }
  }

  #note(call: ToolCall, isApproved: boolean): Decision {
    if (!isApproved) this.#refused.add(keyOfCall(call))
    return { is: isApproved ? 'approved' : 'refused' }
  }
}
