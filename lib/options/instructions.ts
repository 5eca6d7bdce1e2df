// All that a run's options have us tell the model. docs/what-is-added.md lists these words.
import type { ChoiceQuestion } from '../protocol/params'

/** `shown` is the schema as JSON, or empty. */
export function schemaInstruction(shown: string): string {
  return `Give your final answer as JSON.${shown && ` Its JSON Schema: ${shown}`}`
}

const quoted = (choice: string): string => JSON.stringify(choice.toWellFormed())

/** Before the user's text it would be cached, but the choice would be right less often. */
export function choiceInstruction(choices: readonly string[]): string {
  return `Answer with one of these: ${choices.map(quoted).join(', ')}.`
}

/** After an opening quote, a model copies a choice as it was shown, in its own letter case. */
export function choiceQuestion(choices: readonly string[]): ChoiceQuestion {
  return { text: 'Answer: "', choices: choices.map((choice) => quoted(choice).slice(1, -1) || '"') }
}

export const lengthInstruction = (words: number): string => `Answer in at most ${words} words.`

/** Models hold to "one sentence" better than to so few words. */
const WORDS_IN_A_SENTENCE = 30

/** Longest first. They close a thought when there is time for an answer of only so many words. */
export function closingsFor(words: number): string[] {
  const length = words <= WORDS_IN_A_SENTENCE ? 'in one sentence' : `in under ${words} words`
  return [
    `\n\nTime is up. I'll give my final answer now, ${length}, in the user's language.`,
    `\n\nFinal answer now, ${length}, in the user's language.`
  ]
}
