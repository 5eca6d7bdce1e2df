// All that a run's options have us tell the model. docs/what-is-added.md lists these words.

/** `shown` is the schema as JSON, or empty. */
export function schemaInstruction(shown: string): string {
  return `Give your final answer as JSON.${shown && ` Its JSON Schema: ${shown}`}`
}
