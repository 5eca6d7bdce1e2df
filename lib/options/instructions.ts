// All that a run's options have us tell the model. docs/what-is-added.md lists these words.
import type { ChoiceQuestion } from '../protocol/params'

/** `shown` is the schema as JSON, or empty. */
export function schemaInstruction(shown: string): string {
  return `Give your final answer as JSON.${shown && ` Its JSON Schema: ${shown}`}`
}

const quoted = (choice: string): string => JSON.stringify(choice.toWellFormed())

/** It goes before the user's text, so that a classifier finds it in the KV cache for each new text. */
export function choiceInstruction(choices: readonly string[]): string {
  return `Answer with one of these: ${choices.map(quoted).join(', ')}.`
}

/** After an opening quote, a model copies a choice as it was shown, in its own letter case. */
export function choiceQuestion(choices: readonly string[]): ChoiceQuestion {
  return { text: '"', choices: choices.map((choice) => quoted(choice).slice(1, -1) || '"') }
}

export const lengthInstruction = (words: number): string => `Answer in at most ${words} words.`
