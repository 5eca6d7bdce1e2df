// Tools that a provider would run on its own machines. Agents offer them by default, and work without.
import { LlmError, show } from '../core/errors'
import type { JsonObject } from '../core/json'

const TYPES =
  /^(web_search|web_fetch|file_search|tool_search|code_execution|code_interpreter|image_generation|mcp)/

export const isProvidersTool = ({ type }: JsonObject): boolean => TYPES.test(String(type))

interface Demand {
  /** Whether the request demands a call of any tool. */
  isRequired: boolean
  /** The name or the type of the one tool that it demands a call of. */
  name: unknown
  /** How many of its tools are not the provider's. */
  otherTools: number
}

export function checkNotForced(leftOut: JsonObject[], demand: Demand): void {
  const forced = demand.isRequired && demand.otherTools === 0 ? leftOut[0]?.type : demand.name
  const tool = leftOut.find(({ name, type }) => forced && (name === forced || type === forced))
  if (tool === undefined) return
  const message = `The request demands a call of ${show(tool.type)}, which only a provider can run.`
  throw new LlmError('UNSUPPORTED', message)
}
