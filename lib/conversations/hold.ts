import type { ContentPart } from '../options/content'
import type { EarlierCalls, Moment } from './earlier-calls'
import type { LoopId } from './turns'

/**
 * A tool's result, as a message of the history.
 *
 * @category Tools
 */
export interface ToolMessage {
  /** Marks the message as a tool's result. */
  role: 'tool'
  /** The id of the call that the message answers. */
  tool_call_id: string
  /** The result, as the model is given it. */
  content: string | ContentPart[]
}

/** A tool loop's place in a conversation. From its turn until its release, nobody else changes that. */
export interface Hold {
  /** The loop's runs name it in their `step`. */
  id: LoopId
  earlierCalls(moment: Moment): Promise<EarlierCalls>
  /**
   * Puts the result in the place of its call's `placeholder`, and fails if another process has changed
   * that. The result is saved if the option says so, and also if the file has a placeholder for it: no
   * later process may take a used approval for an open one.
   */
  record(result: ToolMessage, placeholder: string, saveCacheToDisk: unknown): Promise<void>
  /** It never rejects. */
  release(): Promise<void>
}
