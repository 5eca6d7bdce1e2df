// The options that are passed to the chat template.
import { invalid, LlmError, show } from '../core/errors'
import { isObject, type JsonObject, readJson } from '../core/json'
import { boolean, type Kind, wordOf } from './kinds'

const OUR_VARIABLES = ['messages', 'tools', 'add_generation_prompt', 'bos_token', 'eos_token']

/** llama.cpp hands these on under each template's own name for them. */
const TRANSLATED = ['preserve_reasoning', 'reasoning_effort']

/** `enable_thinking` is kept apart, as it stands for a budget. */
export interface TemplateArguments {
  variables: JsonObject
  thinks: boolean | undefined
}

export const templateArguments: Kind<object | string, TemplateArguments> = {
  expects: 'an object of variables, or its JSON',
  parse(value, name) {
    const given = readJson(value, name, 'INVALID_ARGUMENT')
    if (!isObject(given)) return undefined
    const taken = OUR_VARIABLES.find((key) => key in given)
    if (taken !== undefined) {
      throw new LlmError('INVALID_ARGUMENT', `${name} cannot set ${taken}, as the run itself does.`)
    }
    const { enable_thinking: written = null, ...rest } = given
    const thinks = written === null ? undefined : boolean.parse(written, name)
    if (written !== null && thinks === undefined) {
      throw invalid(boolean.expects, `${name}.enable_thinking`, written)
    }
    // Jinja would treat the string 'false' as true.
    const entries = Object.entries(rest).map(([key, each]) => [
      key,
      wordOf(each) === 'false' ? false : wordOf(each) === 'true' ? true : each
    ])
    return { variables: Object.fromEntries(entries), thinks }
  }
}

/** Warnings about variables that are not among the `names` in the template's code. */
export function unusedVariables(variables: JsonObject, names: readonly string[]): string[] {
  return Object.keys(variables)
    .filter((key) => !names.includes(key) && !TRANSLATED.includes(key))
    .map((key) => `chat_template_kwargs has ${show(key)}, which the chat template does not use.`)
}

const LONGEST_TAG = 64

/** Two empty tags stand for `false`. */
export const reasoningTags: Kind<readonly string[] | string | false, string[]> = {
  expects: `a start tag and an end tag of up to ${LONGEST_TAG} characters, as in ['<think>', '</think>'], or false`,
  parse(value, name) {
    if (value === false || wordOf(value) === 'false') return ['', '']
    const isJson = typeof value === 'string' && /^\s*\[\s*"/.test(value)
    const written = isJson ? readJson(value, name, 'INVALID_ARGUMENT') : value
    // A list in any other notation would be split into two wrong tags.
    if (typeof written === 'string' && /['"`]/.test(written)) return undefined
    const list: unknown = typeof written === 'string' ? written.split(',') : written
    if (!Array.isArray(list) || list.length !== 2) return undefined
    const [start = '', end = ''] = list.map((tag) => (typeof tag === 'string' ? tag.trim() : ''))
    const isTag = (tag: string): boolean => tag !== '' && tag.length <= LONGEST_TAG
    return isTag(start) && isTag(end) && start !== end ? [start, end] : undefined
  }
}
