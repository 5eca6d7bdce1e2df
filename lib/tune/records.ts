// Reads a table of records as people save them: JSON Lines, a JSON array, CSV or TSV.
import * as fs from 'node:fs'
import { parse } from 'csv-parse/sync'
import { LlmError, reasonOf, show } from '../core/errors'
import { isObject } from '../core/json'
import { decodeText } from '../core/text'

export interface Entry {
  /** The file and the line, for messages. */
  place: string
  /** The keys are in lower case. */
  fields: Record<string, unknown>
}

export function faultAt(place: string, message: string): LlmError {
  return new LlmError('INVALID_ARGUMENT', `${place}: ${message}`)
}

/** Runs `read`, and blames `place` for any failure. */
function reading<Value>(place: string, read: () => Value): Value {
  try {
    return read()
  } catch (error) {
    throw faultAt(place, reasonOf(error))
  }
}

function entryOf(value: unknown, place: string): Entry {
  if (!isObject(value)) throw faultAt(place, `expected an object but received ${show(value)}.`)
  const pairs = Object.entries(value).map(([key, field]) => [key.trim().toLowerCase(), field])
  return { place, fields: Object.fromEntries(pairs) }
}

function parseCsv(text: string, file: string): Entry[] {
  const body = text.replace(/^sep=.(?=\n)/, '') // Excel's hint.
  const header = body.trimStart().split('\n', 1)[0] ?? ''
  const rows = reading(`${file}, read as a table whose first line names the columns`, () =>
    parse<{ record: unknown; info: { lines: number } }>(body, {
      delimiter: ['\t', ';', ','].find((each) => header.includes(each)) ?? ',',
      columns: true,
      info: true,
      trim: true,
      relax_quotes: true,
      relax_column_count_less: true,
      skip_empty_lines: true,
      skip_records_with_empty_values: true
    })
  )
  return rows.map(({ record, info }) => entryOf(record, `${file}, line ${info.lines}`))
}

function parseAny(text: string, file: string): Entry[] {
  const parseJson = (json: string, place: string) => reading(place, () => JSON.parse(json))
  if (/^\s*\[/.test(text)) {
    const values: unknown[] = parseJson(text, file)
    return values.map((value, index) => entryOf(value, `${file}, entry ${index + 1}`))
  }
  if (!/^\s*\{/.test(text)) return parseCsv(text, file)
  return text.split('\n').flatMap((line, index) => {
    const place = `${file}, line ${index + 1}`
    return line.trim() === '' ? [] : [entryOf(parseJson(line.trim(), place), place)]
  })
}

export function readRecords(file: string): Entry[] {
  const bytes = reading(file, () => fs.readFileSync(file))
  const entries = parseAny(decodeText(bytes, file), file)
  if (entries.length === 0) throw new LlmError('INVALID_ARGUMENT', `${file} has no records.`)
  return entries
}

/** The first of these fields that the entry has. */
export function fieldOf({ fields }: Entry, ...names: string[]): unknown {
  return names.map((name) => fields[name]).find((each) => each !== undefined && each !== null)
}

/** The same, as text. */
export function textField(entry: Entry, ...names: string[]): string {
  const value = fieldOf(entry, ...names)
  if (['string', 'number', 'boolean'].includes(typeof value)) return String(value)
  const fault = names.some((name) => name in entry.fields)
    ? `received ${show(value ?? null)}`
    : `the fields are ${Object.keys(entry.fields).join(', ')}`
  throw faultAt(entry.place, `expected text in a field "${names[0]}" but ${fault}.`)
}
