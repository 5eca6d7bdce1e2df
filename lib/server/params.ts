// From the fields that all of the APIs share, or borrow from each other, to generation parameters.
import { invalid } from '../core/errors'
import { isObject, type JsonObject } from '../core/json'
import { integer, numberOf, wordOf } from '../options/kinds'
import { withLabels } from '../schema/shown'
import { flagAt, isGiven, objectAt, read, refuseFields } from './fields'
import type { Params } from './request'

const MOST_CHOICES = 16

const USE_A_FORMAT = 'Give a JSON Schema as the format, or GBNF as grammar.'

/** Other servers' fields. Those that only tune the draw of a token are ignored. */
const REFUSED = {
  guided_json: USE_A_FORMAT,
  guided_regex: USE_A_FORMAT,
  guided_choice: USE_A_FORMAT,
  guided_grammar: USE_A_FORMAT,
  structured_outputs: USE_A_FORMAT,
  min_tokens: 'Leave it out.',
  ignore_eos: 'Ban the token with logit_bias.',
  bad_words: 'Ban tokens with logit_bias.',
  allowed_token_ids: 'Use grammar.',
  stop_token_ids: 'Give their text as stop.',
  include_stop_str_in_output: 'Leave it out.',
  use_beam_search: 'Leave it out.',
  prompt_logprobs: 'Use echo and logprobs in /v1/completions.',
  truncate_prompt_tokens: 'Shorten the prompt.',
  chat_template: 'Start the server with --template.',
  lora: 'Start the server with --set lora=FILE.'
}

/** The schema of OpenAI's `response_format`, which has its fields in `json_schema`, or of its `text.format`. */
export function formatOf(given: unknown, name: string): unknown {
  if (!isGiven(given)) return undefined
  const { type, json_schema: inner, ...outer } = objectAt(given, name)
  const { schema, name: title, description } = { ...outer, ...Object(inner) }
  if (type === 'text') return undefined
  if (type === 'json_object') return schema ?? { type: 'object' }
  if (type !== 'json_schema') {
    throw invalid("'text', 'json_object' or 'json_schema'", `${name}.type`, type)
  }
  return withLabels(schema ?? {}, title, description)
}

/** Each engine and provider has its own spelling, and clients send any of them. */
export function reasoningOf(body: JsonObject): Params {
  const reasoning: JsonObject = Object(body.reasoning)
  const thinking: JsonObject = Object(body.thinking)
  const switches = [flagAt(reasoning, 'enabled'), flagAt(body, 'enable_thinking'), body.thinking]
  const isOff = wordOf(thinking.type) === 'disabled' || switches.includes(false)
  const budget =
    body.reasoning_budget ??
    reasoning.max_tokens ??
    thinking.budget_tokens ??
    body.thinking_budget_tokens ??
    body.reasoning_budget_tokens ??
    body.thinking_token_budget
  const effort = body.reasoning_effort ?? reasoning.effort ?? Object(body.output_config).effort
  return {
    reasoning_budget: isOff ? 0 : budget,
    reasoning_effort: effort,
    reasoning_budget_message: body.reasoning_budget_message,
    chat_template_kwargs: body.chat_template_kwargs
  }
}

/** To OpenAI's clients, a bias of -100 is a ban. */
function biasesOf(given: unknown): unknown {
  if (!isObject(given)) return given
  const entries = Object.entries(given)
  return Object.fromEntries(
    entries.map(([token, bias]) => [token, numberOf(bias) <= -100 ? false : bias])
  )
}

/** A client's seed may have 64 bits, and ours has 32. */
export function seedOf({ seed }: JsonObject, choice = 0): number | undefined {
  const first = numberOf(seed ?? -1)
  if (!Number.isInteger(first)) throw invalid('a whole number', 'seed', seed)
  return first === -1 ? undefined : (first + choice) >>> 0
}

export const choiceCountOf = ({ n }: JsonObject): number =>
  read(integer(1, MOST_CHOICES), n, 'n') ?? 1

export function samplingOf(body: JsonObject): Params {
  refuseFields(body, REFUSED)
  return {
    predict:
      body.max_output_tokens ?? body.max_completion_tokens ?? body.max_tokens ?? body.n_predict,
    max_seconds: body.max_seconds,
    temp: body.temperature,
    top_p: body.top_p,
    top_k: body.top_k,
    min_p: body.min_p,
    seed: seedOf(body),
    presence_penalty: body.presence_penalty,
    frequency_penalty: body.frequency_penalty,
    repeat_penalty: body.repeat_penalty ?? body.repetition_penalty,
    logit_bias: biasesOf(body.logit_bias),
    stop: body.stop_sequences ?? body.stop,
    grammar: body.grammar,
    json_schema: body.json_schema,
    show_schema: body.show_schema
  }
}
