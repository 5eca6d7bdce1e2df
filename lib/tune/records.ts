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
  /** Spreadsheets write semicolons between cells where a comma is the decimal mark. */
  hasDecimalCommas?: boolean
}

const MOST_TITLE_LINES = 20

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

function parseCsv(text: string, file: string, columns: string[]): Entry[] {
  const lines = text.replace(/^sep=.(?=\n)/, '').split('\n') // Without Excel's hint.
  const namesColumn = (line: string): boolean =>
    line.split(/["\t;,]/).some((cell) => columns.includes(cell.trim().toLowerCase()))
  const start = Math.max(0, lines.slice(0, MOST_TITLE_LINES).findIndex(namesColumn))
  const body = lines.fill('', 0, start).join('\n') // The lines keep their numbers.
  const header = body.trimStart().split('\n', 1)[0] ?? ''
  const delimiter = ['\t', ';', ','].find((each) => header.includes(each)) ?? ','
  const rows = reading(`${file}, read as a table with a line that names the columns`, () =>
    parse<{ record: unknown; info: { lines: number } }>(body, {
      delimiter,
      columns: true,
      info: true,
      trim: true,
      relax_quotes: true,
      relax_column_count_less: true,
      skip_empty_lines: true,
      skip_records_with_empty_values: true
    })
  )
  return rows.map(({ record, info }) => ({
    ...entryOf(record, `${file}, line ${info.lines}`),
    hasDecimalCommas: delimiter === ';'
  }))
}

function parseAny(text: string, file: string, columns: string[]): Entry[] {
  const parseJson = (json: string, place: string) => reading(place, () => JSON.parse(json))
  if (/^\s*\[/.test(text)) {
    const values: unknown[] = parseJson(text, file)
    return values.map((value, index) => entryOf(value, `${file}, entry ${index + 1}`))
  }
  if (!/^\s*\{/.test(text)) return parseCsv(text, file, columns)
  return text.split('\n').flatMap((line, index) => {
    const place = `${file}, line ${index + 1}`
    return line.trim() === '' ? [] : [entryOf(parseJson(line.trim(), place), place)]
  })
}

/** In a table, the first line that names one of `columns` is the header. A title may precede it. */
export function readRecords(file: string, columns: string[] = []): Entry[] {
  const bytes = reading(file, () => fs.readFileSync(file))
  const entries = parseAny(decodeText(bytes, file), file, columns)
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
