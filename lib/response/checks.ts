import { LlmError } from '../core/errors'
import type { ToolCall } from '../core/types'

/** How a run's finished values are checked and transformed. Both throw `SCHEMA_MISMATCH`. */
export interface Checks {
  /**
   * What an earlier run has written of the answer, which this run continues. Undefined if the answer
   * has no schema. Ask once the run has written.
   */
  begunAnswer(): string | undefined
  /** Gives undefined if the answer has no schema. */
  objectOf(text: string): Promise<unknown>
  argumentsOf(call: ToolCall): Promise<unknown>
}

/** A call that does not fit its schema fails no run, as the model can be asked to correct it. */
export async function checkedCall(
  call: ToolCall,
  checks: Pick<Checks, 'argumentsOf'>
): Promise<ToolCall> {
  try {
    return { ...call, arguments: (await checks.argumentsOf(call)) as ToolCall['arguments'] }
  } catch (error) {
    if (error instanceof LlmError && error.code === 'SCHEMA_MISMATCH') return { ...call, error }
    throw error
  }
}
