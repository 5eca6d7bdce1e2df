// From a run's plan to the checks of what it writes.
import { mismatchError, reasonOf } from './core/errors'
import { parseWithBigInts } from './core/exact-json'
import type { ModelInfo } from './core/types'
import type { RunPlan } from './options/run'
import type { StoredChat } from './protocol/chat'
import type { Checks } from './response/checks'
import { applyStandard, isStandard } from './schema/standard'
import { validate } from './schema/validator'

function finite(key: string, value: unknown): unknown {
  if (typeof value !== 'number' || Number.isFinite(value)) return value
  throw new RangeError(`The number at '${key}' is too large for JavaScript.`)
}

async function parse(schema: unknown, text: string): Promise<unknown> {
  let rounded: unknown
  try {
    rounded = JSON.parse(text, finite)
  } catch (error) {
    throw mismatchError({ text, path: '', keyword: 'type' }, reasonOf(error))
  }
  if (isStandard(schema)) return applyStandard(schema, parseWithBigInts(text), text)
  validate(schema, rounded, text) // The validator knows no BigInt.
  return parseWithBigInts(text)
}

/** An app may hand back a reply's raw text, with its thought. */
function answerIn(content: string, tags: ModelInfo['reasoning']): string {
  if (!tags || !content.trimStart().startsWith(tags.startTag)) return content
  const end = content.indexOf(tags.endTag)
  return end < 0 ? '' : content.slice(end + tags.endTag.length)
}

/**
 * `stored` gives the run's conversation, if it has one, as the run has left it. That has the tools of
 * earlier turns, and the beginning of a reply that is continued.
 */
export function checksOf(
  { input, answerSchema, toolSchemas }: RunPlan,
  tags: ModelInfo['reasoning'],
  stored: () => StoredChat | undefined = () => undefined
): Checks {
  const wholeAnswer = (added: string): string => {
    if (!input.continues_reply) return added
    const kept = stored()?.messages.at(-1)?.content
    return kept ?? answerIn(input.chat.messages.at(-1)?.content ?? '', tags) + added
  }
  const storedSchema = (name: string): unknown => {
    const tool = stored()?.tools.find((each) => each.name === name)
    return JSON.parse(tool?.parameters ?? 'false') // No arguments fit a tool that was not offered.
  }

  return {
    async objectOf(text) {
      if (answerSchema === undefined || input.prefill_only) return undefined
      return parse(answerSchema, wholeAnswer(text))
    },
    async argumentsOf({ name, argumentsText }) {
      return parse(toolSchemas.get(name) ?? storedSchema(name), argumentsText)
    }
  }
}
