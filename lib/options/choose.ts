// From the arguments of `choose` to a run that ends with a question.
import { invalid, LlmError, show } from '../core/errors'
import { checkLimit } from '../core/limits'
import type { GenerationParams } from './generation'
import { choiceInstruction, choiceQuestion } from './instructions'
import { INT_MAX } from './kinds'
import { type Model, planOf, RUN, type RunOptions, type RunPlan, readOwnOptions } from './run'

const REASONING = [
  'reasoning_budget',
  'reasoning_effort',
  'reasoning_budget_message',
  'force_reasoning',
  'chat_template_kwargs'
] as const

/**
 * The options of `choose`.
 *
 * @category Prompts and runs
 */
export interface ChooseOptions
  extends Pick<RunOptions, 'signal' | 'cacheScope' | 'promptCache' | 'rejectWhenBusy'> {
  /**
   * The settings for reasoning. The model thinks before it chooses only if they give it a budget or
   * an effort.
   */
  generationParams?: Pick<GenerationParams, (typeof REASONING)[number]> | undefined
}

const { generationParams, signal, cacheScope, promptCache, rejectWhenBusy } = RUN
const CHOOSE = { generationParams, signal, cacheScope, promptCache, rejectWhenBusy }

export function readChoices(given: unknown): string[] {
  if (!Array.isArray(given) || given.length === 0)
    throw invalid('a list of strings', 'choices', given)
  checkLimit('choices', given.length, 'choices')
  const seen = new Set<string>()
  let length = 0
  for (const [index, choice] of given.entries()) {
    if (typeof choice !== 'string') throw invalid('a string', `choices[${index}]`, choice)
    if (seen.has(choice)) throw new LlmError('INVALID_ARGUMENT', `Two choices are ${show(choice)}.`)
    length += choice.length
    checkLimit('sourceLength', length, 'characters in the choices')
    seen.add(choice)
  }
  return [...seen]
}

function showChoices({ input }: RunPlan, choices: string[]): void {
  const { messages } = input.chat
  const instruction = choiceInstruction(choices)
  if (messages.at(-1)?.role === 'user') input.params.instruction = instruction
  else messages.push({ role: 'user', content: instruction })
}

export function planChoice(
  model: Model,
  prompt: unknown,
  choices: string[],
  options: unknown
): RunPlan {
  const values = readOwnOptions(CHOOSE, options, "choose's options")
  const entries = Object.entries(values.generationParams ?? {})
  const isUsed = ([key]: [string, unknown]): boolean => REASONING.some((each) => each === key)
  const given: typeof values.generationParams = Object.fromEntries(entries.filter(isUsed))
  const hasBudget = (given.reasoning_budget ?? given.reasoning_effort) !== undefined
  // Of the model's own settings, only those for its template and its closing message apply.
  const { chat_template_kwargs, reasoning_budget_message = true } = model.generation
  const own = { ...model, generation: { chat_template_kwargs, reasoning_budget_message } }
  const plan = planOf(own, prompt, {
    ...values,
    generationParams: {
      ...given,
      ...(!hasBudget && model.info?.reasoning !== null && { reasoning_budget: 0 }),
      // At -1, a model could end inside its thought.
      ...(given.reasoning_budget === -1 && { reasoning_budget: INT_MAX }),
      temp: 0,
      tool_choice: 'none'
    }
  })
  showChoices(plan, choices)
  plan.input.params.question = choiceQuestion(choices)
  const unused = entries.filter((entry) => !isUsed(entry))
  plan.warnings.push(
    ...unused.map(([key]) => `${key} does nothing in choose, which writes no answer.`)
  )
  return plan
}
