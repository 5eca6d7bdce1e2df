// From a run's layers of options to the parameters that native code takes.
import { toJson } from '../core/json'
import type * as native from '../protocol/params'
import { limitsOf } from './budget'
import { GENERATION, type GenerationValues, settle } from './generation'
import { closingsFor, lengthInstruction, schemaInstruction } from './instructions'
import type { Step } from './run'
import { allUsed, defaultsOf, type SettledOf } from './table'
import { unusedVariables } from './template'
import { shareTime } from './time-limit'

/**
 * Longest first. The thought is in English, and without "in the user's language" SmolLM3 answers
 * French and Chinese in English too. "Concisely" saves a quarter of an answer, where "very briefly"
 * halved an essay of a given length. Measure a change with `npm run bench:cuts`.
 */
const BUILT_IN_MESSAGES = [
  "\n\nTime is up. I'll answer now, concisely, in the user's language.",
  "\n\nI'll answer now, concisely, in the user's language.",
  "\n\nAnswer now, in the user's language."
]

const NO_REASONING =
  "this model's chat template shows no reasoning tags. If it does reason, name them in config.reasoning_tags."

/** The texts that may close a thought. Native code takes the first that fits the budget. */
function closingMessages(message: string | boolean | undefined): string[] {
  if (message === true) return BUILT_IN_MESSAGES
  return message ? [message] : []
}

/** What is optional here is known only once the model is loaded. `names` are the template's variables. */
interface ModelFacts {
  canReason: boolean
  names?: readonly string[] | undefined
  tokensPerSecond?: number
  /** Of one run, in tokens. */
  context?: number | undefined
}

type Values = SettledOf<typeof GENERATION>

function paramsOf(values: Values, layers: GenerationValues[]): native.GenerationParams {
  const { temp, top_k, top_p, min_p, seed, logit_bias, logprobs, ...notSampling } = values
  const { repeat_penalty, presence_penalty, frequency_penalty, repeat_last_n, ...notPenalty } =
    notSampling
  const { predict, stop, grammar, json_schema, tool_choice, parallel_tool_calls, ...notShape } =
    notPenalty
  const { show_schema, max_seconds, ...notShown } = notShape
  const { reasoning_budget_message, force_reasoning, remove_thinking_from_context, ...layered } =
    notShown
  // `settle` and `limitsOf` read these from each layer.
  const { reverse_prompt, reasoning_budget, reasoning_effort, chat_template_kwargs, ...rest } =
    layered
  allUsed(rest)

  const variables = layers.flatMap((each) =>
    Object.entries(each.chat_template_kwargs?.variables ?? {})
  )
  return {
    ...limitsOf(layers),
    sampling: {
      temperature: temp,
      top_k,
      top_p,
      min_p,
      seed: seed < 0 ? undefined : seed,
      repeat_penalty,
      presence_penalty,
      frequency_penalty,
      repeat_last_n,
      logit_bias: logit_bias.flatMap(([token, bias]) =>
        typeof token === 'number' ? { token, bias } : []
      )
    },
    text_bias: logit_bias.flatMap(([text, bias]) =>
      typeof text === 'string' ? { text, bias } : []
    ),
    seconds_to_end: undefined, // See `changesForTime`.
    predict,
    stop,
    closing_messages: closingMessages(reasoning_budget_message),
    force_reasoning,
    template_variables: Object.fromEntries(variables.map(([name, value]) => [name, toJson(value)])),
    instruction: '', // See `shownSchemaOf`.
    grammar: grammar ?? '',
    json_schema: json_schema ? json_schema.json : '',
    question: undefined,
    tool_choice: typeof tool_choice === 'string' ? tool_choice : 'required',
    tool_name: typeof tool_choice === 'string' ? '' : tool_choice.name,
    parallel_tool_calls,
    forbids_calls: false,
    remove_thinking_from_context,
    logprobs
  }
}

/** A time limit and a required call are for a tool loop's first step, and its last must answer. */
function changesFor(
  { isFirst, isLast }: Step,
  { tool_choice }: Values,
  layers: GenerationValues[]
): Partial<native.GenerationParams> {
  const { reasoning_budget } = limitsOf(layers, false)
  const later = { reasoning_budget, seconds_to_answer: undefined, tool_name: '' }
  return {
    ...(!isFirst && { ...later, tool_choice: tool_choice === 'none' ? 'none' : 'auto' }),
    ...(isLast && { tool_choice: 'none', tool_name: '', forbids_calls: true })
  }
}

/** Unless the app insists, a schema is not shown if it would take about a quarter of the context. */
function shownSchemaOf(
  { json_schema, show_schema }: Values,
  { context = Number.POSITIVE_INFINITY }: ModelFacts
): { instruction: string; warnings: string[] } {
  if (!json_schema || show_schema === false) return { instruction: '', warnings: [] }
  if (show_schema || json_schema.shown.length <= context) {
    return { instruction: schemaInstruction(json_schema.shown), warnings: [] }
  }
  const warning = `json_schema is enforced, but too long to show the model in a context of ${context} tokens. Raise ctx_size, or set show_schema to true or false.`
  return { instruction: schemaInstruction(''), warnings: [warning] }
}

/** Under `max_seconds`, the thought ends early enough for an answer, whose length the model is told. */
function changesForTime(
  params: native.GenerationParams,
  { max_seconds = -1, reasoning_budget_message }: Values,
  { canReason, tokensPerSecond = Number.POSITIVE_INFINITY }: ModelFacts,
  spent = 0
): Partial<native.GenerationParams> {
  if (max_seconds < 0) return {}
  const mayThink = canReason && params.reasoning_budget !== 0
  const { secondsToAnswer, secondsToEnd, words } = shareTime(
    max_seconds,
    spent,
    tokensPerSecond,
    mayThink
  )
  const instructions = [params.instruction, words && lengthInstruction(words)]
  return {
    seconds_to_answer: Math.min(secondsToAnswer, params.seconds_to_answer ?? secondsToAnswer),
    seconds_to_end: secondsToEnd,
    closing_messages:
      words && reasoning_budget_message === true ? closingsFor(words) : params.closing_messages,
    instruction: instructions.filter(Boolean).join('\n')
  }
}

/** Later layers override earlier ones. */
export function resolveParams(
  given: (GenerationValues | undefined)[],
  facts: ModelFacts,
  step?: Step
): { params: native.GenerationParams; warnings: string[]; answerSchema: unknown } {
  const defaults = step ? [{ parallel_tool_calls: true }] : []
  const layers = [...defaults, ...given].map((layer) => settle(layer ?? {}))
  const values: Values = Object.assign(defaultsOf(GENERATION), ...layers)
  const params = { ...paramsOf(values, layers), ...(step && changesFor(step, values, layers)) }
  const shown = shownSchemaOf(values, facts)
  params.instruction = shown.instruction
  Object.assign(params, changesForTime(params, values, facts, step?.secondsSpent))

  const { canReason, names } = facts
  const warnings = values.json_schema ? [...values.json_schema.warnings, ...shown.warnings] : []
  if (names) warnings.push(...unusedVariables(params.template_variables, names))
  const key = (values.reasoning_budget ?? -1) === -1 ? 'reasoning_effort' : 'reasoning_budget'
  if (!canReason && params.reasoning_budget !== -1 && values[key] !== undefined) {
    warnings.push(`${key} does nothing unless the reply opens with a known tag: ${NO_REASONING}`)
  }
  if (!canReason && params.force_reasoning) {
    warnings.push(`force_reasoning does nothing: ${NO_REASONING}`)
  }
  return {
    params,
    warnings,
    answerSchema: values.json_schema ? values.json_schema.whole : undefined
  }
}
