// Reads a file of training data. Its messages go through the same reader as a run's.
import * as fs from 'fs'
import { LlmError, reasonOf } from '../core/errors'
import { checkLimit, limits } from '../core/limits'
import type { TrainingFile } from '../protocol/training'
import { parseKeepingDigits, readTrainingChat } from './chats'

/** How long the reading may hold the app's thread at a time. */
const TURN_MS = 10

/** A chat's place in its file, and a way to get its JSON. */
type Entry = [place: string, parse: () => unknown]

async function bytesOf(file: string): Promise<Buffer> {
  try {
    checkLimit('datasetBytes', (await fs.promises.stat(file)).size, `bytes in ${file}`)
    return await fs.promises.readFile(file)
  } catch (cause) {
    if (cause instanceof LlmError) throw cause
    const message = `Cannot read the data ${file.slice(0, 300)}: ${reasonOf(cause)}`
    throw new LlmError('INVALID_ARGUMENT', message, { cause })
  }
}

function errorAt(file: string, place: string, reason: string): LlmError {
  return new LlmError('INVALID_ARGUMENT', `${file}, ${place}: ${reason}`)
}

async function linesOf(file: string): Promise<string[]> {
  const bytes = await bytesOf(file)
  const text = bytes.toString()
  const lines = text.split(/\r\n?|\n/).map((line) => line.replace(/^\uFEFF/, ''))
  if (!text.includes('\0') && bytes.equals(Buffer.from(text))) return lines
  const number = lines.findIndex((line) => line.includes('\0') || line.includes('\uFFFD')) + 1
  throw errorAt(file, `line ${number}`, 'it is not UTF-8 text. Save the file as UTF-8.')
}

function entriesOfArray(file: string, lines: string[]): Entry[] {
  try {
    const chats = parseKeepingDigits(lines.join('\n')) as unknown[]
    return chats.map((chat, index) => [`chat ${index + 1}`, () => chat])
  } catch (error) {
    throw errorAt(file, 'as a JSON array', reasonOf(error))
  }
}

function parseLine(line: string): unknown {
  if (line.length > limits.promptLength) throw new Error('the chat is over 4 MB long.')
  try {
    return parseKeepingDigits(line)
  } catch (error) {
    throw new Error(`expected one JSON object on each line. ${reasonOf(error)}`)
  }
}

/** Undefined for plain text. */
function entriesOf(file: string, lines: string[]): Entry[] | undefined {
  const start = lines
    .filter((line) => line.trim() !== '')
    .slice(0, 3)
    .join('')
    .trimStart()
  if (/^\[\s*\{\s*"/.test(start)) return entriesOfArray(file, lines)
  if (!/\.jsonl?$/i.test(file) && !/^\{.*"/.test(start)) return undefined
  return lines.flatMap((line, index): Entry[] =>
    line.trim() === '' ? [] : [[`line ${index + 1}`, () => parseLine(line)]]
  )
}

/** `checkWanted` may throw, to give up. An empty path gives no data. */
export async function readTrainingFile(
  file: string,
  checkWanted: () => void
): Promise<TrainingFile> {
  const lines = file === '' ? [] : await linesOf(file)
  const entries = entriesOf(file, lines)
  const chats: TrainingFile['chats'] = []
  let turnStart = Date.now()
  for (const [place, parse] of entries ?? []) {
    if (Date.now() - turnStart > TURN_MS) {
      await new Promise((resolve) => setTimeout(resolve))
      checkWanted()
      turnStart = Date.now()
    }
    try {
      chats.push({ place, ...readTrainingChat(parse()) })
    } catch (error) {
      throw errorAt(file, place, reasonOf(error))
    }
  }
  const longest_line = lines.reduce((most, line) => Math.max(most, Buffer.byteLength(line)), 0)
  return { name: file, text: entries ? '' : lines.join('\n'), chats, longest_line }
}
