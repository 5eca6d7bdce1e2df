import type { ContentPart } from '../options/content'
import type { EarlierCalls } from './earlier-calls'
import type { LoopId } from './turns'

export interface ToolMessage {
  role: 'tool'
  tool_call_id: string
  content: string | ContentPart[]
}

/** A tool loop's place in a conversation. From its turn until its release, nobody else changes that. */
export interface Hold {
  /** The loop's runs name it in their `step`. */
  id: LoopId
  earlierCalls(): Promise<EarlierCalls>
  /** Puts the result in the place of its call's unknown outcome, and saves it if the option says so. */
  record(result: ToolMessage, saveCacheToDisk: unknown): Promise<void>
  /** It never rejects. */
  release(): Promise<void>
}
