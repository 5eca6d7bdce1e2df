/** What a model is told about a JSON answer. A grammar enforces the shape, but explains nothing. */
export function formatInstruction(format: {
  name?: unknown
  description?: unknown
  schema?: unknown
}): string {
  const { name, description, schema } = format
  return [
    `\nGive your final answer as JSON${name ? `, named ${name}` : ''}.`,
    description,
    schema && `Its JSON Schema: ${JSON.stringify({ ...schema, $schema: undefined })}`
  ]
    .filter(Boolean)
    .join('\n')
}
