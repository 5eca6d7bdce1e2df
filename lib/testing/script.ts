// The replies of a scripted model, and what a run's limits leave of one.
import { invalid, LlmError } from '../core/errors'
import { isObject, toJson } from '../core/json'
import type { Tool } from '../options/prompt'
import type { SavedMessage } from '../options/saved-messages'

/** A tool call in a scripted reply. */
export interface ScriptedCall {
  /** The name of the tool. */
  name: string
  /** The arguments, as an object or as JSON. */
  arguments?: object | string
  /** The id of the call. By default the model makes one up. */
  id?: string
}

/**
 * One scripted reply. A string is the answer's text. An object may also have a thought and tool
 * calls. An error makes the run fail, with the code `BACKEND_FAILED` unless the error is an
 * `LlmError`.
 */
export type Reply =
  string | Error | { reasoning?: string; text?: string; toolCalls?: ScriptedCall[] }

/** What a scripted model was given in one run. */
export interface Request {
  /** The whole conversation, including the messages of earlier runs. */
  messages: SavedMessage[]
  /** The tools that the model was offered. */
  tools: Tool[]
}

/**
 * The replies of a scripted model: a list with one reply for each run, or a function that gives the
 * reply to each request. A run after the end of the list fails with `BACKEND_FAILED`.
 */
export type Script = readonly Reply[] | ((request: Request) => Reply | Promise<Reply>)

export interface WholeReply {
  reasoning: string
  text: string
  calls: { id: string | undefined; name: string; arguments: string }[]
}

// An error of a test runner's own realm is no instance of ours.
const isError = (value: unknown): boolean =>
  value instanceof Error || Object.prototype.toString.call(value) === '[object Error]'

function callOf(call: unknown): WholeReply['calls'][number] {
  const { id, name, arguments: given = {} } = Object(call)
  if (typeof name !== 'string') throw invalid('a string', "a scripted call's name", name)
  const json = typeof given === 'string' ? given : toJson(given)
  if (!isObject(JSON.parse(json))) throw invalid('an object', `the arguments of ${name}`, given)
  return { id, name, arguments: json }
}

/** Throws a reply that is an error. */
export function wholeReply(reply: unknown): WholeReply {
  if (isError(reply)) throw reply
  const fields = typeof reply === 'string' ? { text: reply } : reply
  const { reasoning = '', text = '', toolCalls = [], ...unknown } = Object(fields)
  const isRight =
    typeof reasoning === 'string' && typeof text === 'string' && Array.isArray(toolCalls)
  if (!isObject(fields) || !isRight || Object.keys(unknown).length > 0) {
    throw invalid(
      'a string, an error or { reasoning?, text?, toolCalls? }',
      'a scripted reply',
      reply
    )
  }
  return { reasoning, text, calls: toolCalls.map(callOf) }
}

export function scriptOf(script: Script): (request: Request) => Reply | Promise<Reply> {
  if (typeof script === 'function') return script
  if (!Array.isArray(script)) throw invalid('a list or a function', 'the replies', script)
  for (const reply of script) if (!isError(reply)) wholeReply(reply)
  const left = [...script]
  return () =>
    left.shift() ??
    new LlmError(
      'BACKEND_FAILED',
      `The scripted model has given all of its ${script.length} replies.`
    )
}
