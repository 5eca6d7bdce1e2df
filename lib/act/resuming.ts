// A loop may begin with the calls that an earlier loop has left pending, before any run.
import type { EarlierCalls } from '../conversations/earlier-calls'
import { LlmError, show } from '../core/errors'
import { cancelledError, unlessAborted } from '../core/trigger'
import type { Signal, ToolCall } from '../core/types'
import { readPrompt } from '../options/prompt'
import { isTool } from '../options/prompt-size'
import { checkedCall } from '../response/checks'
import { checkedValue } from '../schema/checked-value'
import { asToolCall } from './history'
import type { LoopOptions } from './options'
import type { Steps } from './steps'
import type { Executor } from './tools'

export interface Resumption {
  /** Their arguments have been through their schemas again. */
  pending: ToolCall[]
  earlier: EarlierCalls
}

const refuse = (message: string): LlmError => new LlmError('INVALID_ARGUMENT', message)

/** Undefined if the loop begins with a run. Whatever it throws, the calls are still pending. */
export async function resumptionOf(
  items: unknown[],
  executors: Map<unknown, Executor>,
  { approvals }: LoopOptions,
  steps: Steps,
  signal: Signal
): Promise<Resumption | undefined> {
  const mayNeedApproval = [...executors.values()].some((each) => each.needsApproval)
  if (approvals.size === 0 && (!mayNeedApproval || steps.hasNewMessage)) return undefined
  const earlier = await unlessAborted(steps.earlierCalls('before-first-step'), signal)
  if (earlier === undefined) throw cancelledError('run')
  const stray = [...approvals.keys()].find((id) => !earlier.pending.some((call) => call.id === id))
  if (stray !== undefined) {
    throw refuse(
      `approvals names ${show(stray)}, but no such call is pending. It may have been decided already, or the chat has gone on.`
    )
  }
  if (earlier.pending.length === 0) return undefined

  await steps.checkFirstRun()
  const { toolSchemas } = readPrompt(items.filter(isTool))
  const pending = earlier.pending.map(asToolCall).map((call) => {
    const schema = toolSchemas.get(call.name)
    if (schema !== undefined) {
      return checkedCall(call, { argumentsOf: () => checkedValue(schema, call.argumentsText) })
    }
    if (approvals.get(call.id) === false) return call
    throw refuse(`A call of ${show(call.name)} is pending, so pass that tool, or refuse the call.`)
  })
  return { pending: await Promise.all(pending), earlier }
}
