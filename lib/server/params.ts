// From a request's fields to generation parameters. Fields that are not named here are ignored.
import { invalid } from '../core/errors'
import { isObject, type JsonObject } from '../core/json'
import type { GenerationParams } from '../options/generation'
import { integer, numberOf } from '../options/kinds'

const MOST_CHOICES = 16

/** `run` checks the values. */
type Unchecked = { [Key in keyof GenerationParams]?: unknown }

function schemaOf(format: unknown): unknown {
  if (format === undefined || format === null) return undefined
  const { type, json_schema: named, schema }: JsonObject = Object(format)
  if (type === 'text') return undefined
  if (type === 'json_object') return schema ?? { type: 'object' }
  if (type === 'json_schema') return Object(named).schema ?? schema ?? {}
  throw invalid("'text', 'json_object' or 'json_schema'", 'response_format.type', type)
}

/** Each engine and provider has its own spelling, and clients send any of them. */
function reasoningOf(body: JsonObject): Unchecked {
  const reasoning: JsonObject = Object(body.reasoning)
  const thinking: JsonObject = Object(body.thinking)
  const switches = [reasoning.enabled, body.enable_thinking, body.thinking]
  const isOff = thinking.type === 'disabled' || switches.includes(false)
  const budget =
    body.reasoning_budget ??
    reasoning.max_tokens ??
    thinking.budget_tokens ??
    body.thinking_budget_tokens ??
    body.reasoning_budget_tokens ??
    body.thinking_token_budget
  const effort = body.reasoning_effort ?? reasoning.effort
  return {
    reasoning_budget: isOff ? 0 : budget,
    reasoning_effort: effort === 'max' ? 'xhigh' : effort,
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

/** What chats and completions have in common. */
function samplingOf(body: JsonObject): Unchecked {
  return {
    predict: body.max_completion_tokens ?? body.max_tokens,
    temp: body.temperature,
    top_p: body.top_p,
    top_k: body.top_k,
    min_p: body.min_p,
    presence_penalty: body.presence_penalty,
    frequency_penalty: body.frequency_penalty,
    repeat_penalty: body.repeat_penalty ?? body.repetition_penalty,
    logit_bias: biasesOf(body.logit_bias),
    stop: body.stop,
    grammar: body.grammar,
    json_schema: schemaOf(body.response_format)
  }
}

/** `budget` is for a request that says nothing about reasoning. */
export function chatParams(body: JsonObject, budget: unknown): GenerationParams {
  const reasoning = reasoningOf(body)
  const isSet = (reasoning.reasoning_budget ?? reasoning.reasoning_effort ?? null) !== null
  return {
    ...samplingOf(body),
    ...reasoning,
    ...(!isSet && { reasoning_budget: budget }),
    tool_choice: body.tool_choice,
    parallel_tool_calls: body.parallel_tool_calls,
    logprobs: body.logprobs ? (body.top_logprobs ?? 0) : undefined
  } as GenerationParams
}

export function completionParams(body: JsonObject): GenerationParams {
  const sampling = samplingOf(body)
  const logprobs = body.logprobs === false ? undefined : body.logprobs === true ? 0 : body.logprobs
  return { ...sampling, predict: sampling.predict ?? 16, logprobs } as GenerationParams
}

/** One for each of the `n` choices. A client's seed may have 64 bits, and ours has 32. */
export function seedsOf({ n, seed }: JsonObject): (number | undefined)[] {
  const kind = integer(1, MOST_CHOICES)
  const count = kind.parse(n ?? 1, 'n')
  if (count === undefined) throw invalid(kind.expects, 'n', n)
  const first = numberOf(seed ?? -1)
  if (!Number.isInteger(first)) throw invalid('a whole number', 'seed', seed)
  return Array.from({ length: count }, (_, index) =>
    first === -1 ? undefined : (first + index) >>> 0
  )
}
