// A Standard Schema crosses the stream as its JSON Schema. Its own checks run on the client's side.
import { isObject, listOf } from '../core/json'
import { fieldsOf, isTool } from '../options/prompt-size'
import type { Checks } from '../response/checks'
import { applyStandard, isStandard } from '../schema/standard'
import { errorOf, type Notice } from './channel'

/** The last `json_schema` among these options of a run, however its key is spelled. */
function answerSchemaIn(layers: unknown[]): unknown {
  const entries = layers.flatMap((each) => Object.entries(Object(each).generationParams ?? {}))
  return entries.findLast(([key, value]) => /^json.schema$/i.test(key) && value != null)?.[1]
}

/** `relayed` gives what the other end has said of the answer so far. */
export function clientChecks(
  prompt: unknown,
  options: unknown[],
  relayed: () => Pick<Notice, 'object' | 'begunAnswer'>
): Checks {
  const tools = listOf(prompt).filter(isObject).filter(isTool).map(fieldsOf)
  const answerSchema = answerSchemaIn(options)
  const apply = (schema: unknown, value: unknown, text: string): unknown =>
    isStandard(schema) && value !== undefined ? applyStandard(schema, value, text) : value
  return {
    begunAnswer: () => relayed().begunAnswer,
    objectOf: async (text) => apply(answerSchema, relayed().object, text),
    async argumentsOf(call) {
      if (call.error) throw errorOf(call.error)
      const schema = tools.find(({ name }) => name === call.name)?.parameters
      return apply(schema, call.arguments, call.argumentsText)
    }
  }
}
