import { LlmError } from '../core/errors'
import type { RunCommand } from '../native/protocol'
import { budget, effort, limitsOf } from './budget'
import * as special from './generation-kinds'
import { boolean, integer, number } from './kinds'
import { defaultsOf, type InputOf, type Table, type ValuesOf } from './table'
import { templateArguments, unusedVariables } from './template'

/** Longest first. docs/reasoning.md has the measurements behind their words. */
const READY_MESSAGES = [
  "\n\nTime is up. I'll answer now, concisely, in the user's language.",
  "\n\nI'll answer now, concisely, in the user's language.",
  "\n\nAnswer now, in the user's language."
]

export const GENERATION = {
  reasoning_budget: {
    kind: budget,
    default: -1,
    doc: "The most tokens of reasoning in the response. `'auto'` ends a thought once it has settled on an answer, and `{ seconds }` in time for the answer. See [reasoning budgets](reasoning.md)"
  },
  reasoning_effort: {
    kind: effort,
    doc: "How patient `'auto'` is, which it implies. A template that takes an effort is told. `'none'` is budget 0. See [effort](reasoning.md#effort)"
  },
  reasoning_budget_message: {
    kind: special.closingMessage,
    default: true,
    doc: "Written at the end of a thought that is cut. `true` is [a ready one](reasoning.md#the-closing-message); `false` or `''` is none"
  },
  force_reasoning: {
    kind: boolean,
    doc: 'Open the reasoning block for a model that would skip it. By default, [where a cap needs that](reasoning.md#opening-the-block)'
  },
  chat_template_kwargs: {
    kind: templateArguments,
    doc: "[Variables](templates.md#variables) for the chat template. A run's are added to the model's. `enable_thinking: false` is budget 0"
  },
  predict: {
    kind: integer(-2),
    default: -1,
    doc: 'The most tokens to generate, reasoning included. Negative: no limit but the context'
  },
  temp: { kind: number(0, 100), default: 0.8, doc: 'Temperature. 0 always takes the best token' },
  top_k: { kind: integer(-1), default: 40, doc: 'Draw from this many best tokens. 0 or -1: all' },
  top_p: {
    kind: number(0, 1),
    default: 0.95,
    doc: 'Draw from the best tokens that hold this much probability'
  },
  min_p: {
    kind: number(0, 1),
    default: 0.05,
    doc: "Leave out tokens below this share of the best one's probability"
  },
  seed: { kind: integer(-1, 2 ** 32 - 1), default: -1, doc: '-1 is a new random seed each run' },
  repeat_penalty: {
    kind: number(0.01, 100),
    default: 1,
    doc: "Divides the logits of the response's recent tokens. 1 is off"
  },
  presence_penalty: {
    kind: number(-100, 100),
    default: 0,
    doc: 'Taken once from the logit of each recent token'
  },
  frequency_penalty: {
    kind: number(-100, 100),
    default: 0,
    doc: 'Taken from the logit for each recent use of a token'
  },
  repeat_last_n: {
    kind: integer(-1),
    default: 64,
    doc: 'How many tokens count as recent. -1: the whole response'
  },
  logit_bias: {
    kind: special.logitBias,
    default: [],
    doc: "Added to a token's logit, or to those of each token of a text. `false` bans it"
  },
  stop: {
    kind: special.stopStrings,
    default: [],
    doc: 'Ends the answer before any of these. They do not apply to reasoning or tool calls'
  },
  reverse_prompt: { kind: special.commaSeparatedStops, doc: 'More strings for `stop`' },
  grammar: { kind: special.source, doc: "GBNF for the answer. `''` lifts a default" },
  json_schema: {
    kind: special.jsonSchema,
    doc: "The answer is JSON of this shape. `''` lifts a default. See [tools and schemas](tools.md)"
  },
  tool_choice: { kind: special.toolChoice, default: 'auto', doc: 'Whether a tool must be called' },
  parallel_tool_calls: {
    kind: boolean,
    default: false,
    doc: 'Allow several calls in one response'
  },
  remove_thinking_from_context: {
    kind: boolean,
    default: false,
    doc: "Keep this response's reasoning out of its [conversation](conversations.md)"
  }
} satisfies Table

/** Settings for one run. docs/options.md describes each. */
export type GenerationParams = InputOf<typeof GENERATION>
export type GenerationValues = ValuesOf<typeof GENERATION>

/** Joins keys that are one setting, so that a run's value replaces the model's whole. */
export function settle(values: GenerationValues): GenerationValues {
  const { reverse_prompt: more, ...settled } = values
  if (more) settled.stop = [...(settled.stop ?? []), ...more]
  if (settled.grammar && settled.json_schema) {
    throw new LlmError('INVALID_ARGUMENT', 'Expected grammar or json_schema but received both.')
  }
  if (settled.grammar) settled.json_schema = false
  if (settled.json_schema) settled.grammar = ''
  return settled
}

const NO_REASONING =
  "this model's chat template shows no reasoning tags. If it does reason, name them in config.reasoning_tags."

/** The texts that may close a thought. Native code takes the first that fits the budget. */
function closingMessages(message: string | boolean | undefined): string[] {
  if (message === true) return READY_MESSAGES
  return message ? [message] : []
}

/** What is known of the chat template. Its `names` are, once the model is loaded. */
interface TemplateFacts {
  canReason: boolean
  names?: readonly string[] | undefined
}

/** A run's parameters as native code takes them. Later layers override earlier ones. */
export function resolveParams(
  layers: (GenerationValues | undefined)[],
  { canReason, names }: TemplateFacts
): { params: RunCommand['params']; warnings: string[] } {
  const merged = defaultsOf(GENERATION)
  for (const layer of layers) Object.assign(merged, settle(layer ?? {}))
  const {
    json_schema: schema,
    reasoning_budget_message: message,
    chat_template_kwargs: _,
    ...params
  } = merged
  const variables = Object.fromEntries(
    layers.flatMap((layer) => Object.entries(layer?.chat_template_kwargs?.variables ?? {}))
  )
  const warnings = schema ? [...schema.warnings] : []
  const limits = limitsOf(layers.map((layer) => layer ?? {}))
  if (names) warnings.push(...unusedVariables(variables, names))
  const key = merged.reasoning_budget === -1 ? 'reasoning_effort' : 'reasoning_budget'
  if (!canReason && limits.reasoning_budget !== -1 && merged[key] !== undefined) {
    warnings.push(`${key} does nothing unless the reply opens with a known tag: ${NO_REASONING}`)
  }
  if (!canReason && params.force_reasoning)
    warnings.push(`force_reasoning does nothing: ${NO_REASONING}`)

  const native = {
    ...params,
    ...limits,
    template_variables: variables,
    closing_messages: closingMessages(message),
    json_schema: schema ? schema.json : ''
  }
  return { params: native, warnings }
}
