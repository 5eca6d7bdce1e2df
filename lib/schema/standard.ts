// Schemas of zod, ArkType, Valibot and others, through https://standardschema.dev.
import { LlmError, mismatchError, reasonOf } from '../core/errors'
import { ZOD_OPTIONS } from './zod-types'

interface Issue {
  readonly message: string
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined
}

type Outcome<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] }

export interface StandardSchema<Output = unknown, Input = unknown> {
  readonly '~standard': {
    readonly vendor: string
    readonly types?: { readonly input: Input; readonly output: Output } | undefined
    readonly validate: (value: unknown) => Outcome<Output> | Promise<Outcome<Output>>
    readonly jsonSchema?: {
      readonly input: (options: {
        target: 'draft-2020-12'
        libraryOptions?: Record<string, unknown> | undefined
      }) => unknown
    }
  }
}

/** The type of `result().object` under a schema. */
export type OutputOf<Schema> = Schema extends StandardSchema<infer Output> ? Output : unknown

/** The type of the JSON that the model writes under a schema. */
export type WrittenOf<Schema> =
  Schema extends StandardSchema<unknown, infer Input> ? Input : unknown

/** ArkType's schemas are functions. */
export function isStandard(value: unknown): value is StandardSchema {
  return typeof Object(value)['~standard']?.validate === 'function'
}

const ADVICE: Record<string, string> = {
  valibot: "Wrap it in toStandardJsonSchema() of '@valibot/to-json-schema'.",
  zod: "Use the package 'zod' in version 4.2 or later, and not 'zod/mini' or 'zod/v3'."
}

/** For a Standard Schema, what it takes before its transforms. Any other value stays as it is. */
export function asJsonSchema(value: unknown, name: string): unknown {
  if (!isStandard(value)) return value
  const { vendor, jsonSchema } = value['~standard']
  const fault = (reason: string): LlmError =>
    new LlmError('INVALID_GRAMMAR', `Cannot use ${name}: it gives no JSON Schema. ${reason}`)
  if (jsonSchema === undefined) throw fault(ADVICE[vendor] ?? 'Pass one in its place.')
  try {
    const libraryOptions = vendor === 'zod' ? ZOD_OPTIONS : undefined
    return jsonSchema.input({ target: 'draft-2020-12', libraryOptions })
  } catch (error) {
    throw fault(reasonOf(error))
  }
}

function pointerOf({ path = [] }: Issue): string {
  const keys = Array.from(path, (step) => String(typeof step === 'object' ? step.key : step))
  return keys.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('')
}

/** The value after the schema's own checks and transforms. Throws `SCHEMA_MISMATCH`. */
export async function applyStandard(
  schema: StandardSchema,
  value: unknown,
  text: string
): Promise<unknown> {
  let outcome: Outcome<unknown>
  try {
    outcome = await schema['~standard'].validate(value)
  } catch (error) {
    outcome = { issues: [{ message: reasonOf(error) }] } // As from a transform that cannot parse.
  }
  if (outcome.issues === undefined) return outcome.value
  const [issue = { message: 'It is not valid.' }] = outcome.issues
  const { code, type } = Object(issue) // The standard has no name for the kind of an issue.
  const keyword = String(code ?? type ?? 'validate')
  throw mismatchError({ text, path: pointerOf(issue), keyword }, issue.message)
}
