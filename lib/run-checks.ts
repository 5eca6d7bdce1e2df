// From a run's plan to the checks of what it writes.
import { mismatchError, reasonOf } from './core/errors'
import { parseWithBigInts } from './core/exact-json'
import type { ModelInfo } from './core/types'
import type { Engine } from './native/engine'
import type { RunPlan } from './options/run'
import type { StoredChat } from './options/saved-messages'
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

/**
 * A conversation has the tools of earlier turns, and the beginning of a reply that is continued.
 * Asked straight after the run, the engine answers with them as that run leaves them.
 */
function askAfterRun(engine: Engine, { input }: RunPlan): Promise<StoredChat> | undefined {
  const { cache_key, continues_reply, prefill_only } = input
  if (cache_key === '' || prefill_only) return undefined
  const last = continues_reply ? 1 : 0
  const stored = engine.ask<StoredChat>({ type: 'messages', cache_key, last })
  stored.catch(() => {}) // Most runs never need it.
  return stored
}

/** An app may hand back a reply's raw text, with its thought. */
function answerIn(content: string, tags: ModelInfo['reasoning']): string {
  if (!tags || !content.trimStart().startsWith(tags.startTag)) return content
  const end = content.indexOf(tags.endTag)
  return end < 0 ? '' : content.slice(end + tags.endTag.length)
}

/** Call it straight after the run is sent. */
export function checksOf(plan: RunPlan, engine: Engine, tags: ModelInfo['reasoning']): Checks {
  const { input, answerSchema, toolSchemas } = plan
  const stored = askAfterRun(engine, plan)

  const wholeAnswer = async (added: string): Promise<string> => {
    if (!input.continues_reply) return added
    if (stored) return (await stored).messages.at(-1)?.content ?? ''
    return answerIn(input.chat.messages.at(-1)?.content ?? '', tags) + added
  }
  const storedSchema = async (name: string): Promise<unknown> => {
    const tool = (await stored)?.tools.find((each) => each.name === name)
    return JSON.parse(tool?.parameters ?? 'false') // No arguments fit a tool that was not offered.
  }

  return {
    async objectOf(text) {
      if (answerSchema === undefined || input.prefill_only) return undefined
      return parse(answerSchema, await wholeAnswer(text))
    },
    async argumentsOf({ name, argumentsText }) {
      return parse(toolSchemas.get(name) ?? (await storedSchema(name)), argumentsText)
    }
  }
}
