// From a run's plan to the checks of what it writes.
import type { ModelInfo } from './core/types'
import type { RunPlan } from './options/run'
import type { StoredChat } from './protocol/chat'
import type { Checks } from './response/checks'
import { checkedValue } from './schema/checked-value'

/** An app may hand back a reply's raw text, with its thought. */
function answerIn(content: string, tags: ModelInfo['reasoning']): string {
  if (!tags || !content.trimStart().startsWith(tags.startTag)) return content
  const end = content.indexOf(tags.endTag)
  return end < 0 ? '' : content.slice(end + tags.endTag.length)
}

/**
 * `turn` gives the run's conversation, if it has one, as the run was sent with it. That has the tools of
 * earlier turns, and the beginning of a reply that is continued.
 */
export function checksOf(
  { input, answerSchema, toolSchemas }: RunPlan,
  tags: ModelInfo['reasoning'],
  turn: () => StoredChat | undefined
): Checks {
  const begun = (): string =>
    input.continues_reply
      ? answerIn((turn() ?? input.chat).messages.at(-1)?.content ?? '', tags)
      : ''
  const storedSchema = (name: string): unknown => {
    const tool = turn()?.tools.find((each) => each.name === name)
    return JSON.parse(tool?.parameters ?? 'false') // No arguments fit a tool that was not offered.
  }

  return {
    begunAnswer: () => (answerSchema === undefined ? undefined : begun()),
    async objectOf(text) {
      if (answerSchema === undefined || input.prefill_only) return undefined
      return checkedValue(answerSchema, begun() + text)
    },
    async argumentsOf({ name, argumentsText }) {
      return checkedValue(toolSchemas.get(name) ?? storedSchema(name), argumentsText)
    }
  }
}
