// From a file's records to questions with their expected answers.
import { show } from '../core/errors'
import { isObject } from '../core/json'
import { type Expectation, optionsIn } from './grading'
import { type Entry, faultAt, fieldOf, readRecords, textField } from './records'

export interface Question extends Expectation {
  /** Questions of one kind are also reported apart. Empty if there is none. */
  kind: string
}

const QUESTION_FIELDS = ['question', 'problem', 'prompt', 'input']
const ANSWER_FIELDS = ['answer', 'gold', 'expected', 'target', 'correct']
const LETTERS = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ']

/** From a list in `choices`, which a spreadsheet holds as JSON, or from columns A, B and so on. */
function choicesOf(entry: Entry): string[] {
  const given = fieldOf(entry, 'choices', 'options') ?? ''
  if (given === '') {
    const columns = LETTERS.map((letter) => String(fieldOf(entry, letter.toLowerCase()) ?? ''))
    return columns.slice(0, columns.indexOf(''))
  }
  let list = given
  try {
    if (typeof given === 'string') list = JSON.parse(given)
  } catch {
    list = String(given).split('\n')
  }
  const choices = isObject(list) ? Object.values(list) : list
  const isText = (choice: unknown): boolean => ['string', 'number'].includes(typeof choice)
  if (Array.isArray(choices) && choices.every(isText) && LETTERS[choices.length - 2]) {
    return choices.map(String)
  }
  throw faultAt(entry.place, `expected a list of 2 to 26 choices but received ${show(given)}.`)
}

function withChoices(question: string, choices: string[]): string {
  const lines = choices.map((choice, index) => {
    const ownLabel = new RegExp(`^\\(?${LETTERS[index]}(\\)|[.:] )\\s*`)
    return `(${LETTERS[index]}) ${choice.trim().replace(ownLabel, '')}`
  })
  return [question, ...lines].join('\n')
}

/** The letters of the options that an answer could name. A number may be either. */
interface Readings {
  /** By the option's letter or its text. */
  asName: string | undefined
  /** By its index from 0. */
  asIndex: string | undefined
}

interface Row extends Readings {
  entry: Entry
  question: string
  answer: string
  hasChoices: boolean
}

function readingsOf(answer: string, question: string, hasChoices: boolean): Readings {
  const options = optionsIn(question)
  const letter = /^\(?([A-Z])(?:[).:](?:\s.*)?)?$/is.exec(answer)?.[1]?.toUpperCase()
  const named =
    options.find((option) => option.letter === letter) ??
    options.find((option) => option.text.toLowerCase() === answer.toLowerCase())
  const indexed = hasChoices && isWhole(answer) ? options[Number(answer)] : undefined
  return { asName: named?.letter, asIndex: indexed?.letter }
}

const isWhole = (text: string): boolean => /^\d+$/.test(text)

function rowOf(entry: Entry): Row {
  const stem = textField(entry, ...QUESTION_FIELDS).trim()
  const answer = textField(entry, ...ANSWER_FIELDS).trim()
  if (!stem || !answer) throw faultAt(entry.place, `the ${stem ? 'answer' : 'question'} is empty.`)
  const choices = choicesOf(entry)
  const hasChoices = choices.length > 1
  const question = hasChoices ? withChoices(stem, choices) : stem
  return { entry, question, answer, hasChoices, ...readingsOf(answer, question, hasChoices) }
}

/** How the file names its choices, if the rows that can be read in only one way agree. */
function habitOf(rows: Row[]): keyof Readings | undefined {
  const numbered = rows.filter(({ hasChoices, answer }) => hasChoices && isWhole(answer))
  const hasIndexes = numbered.some(({ asName, asIndex }) => asIndex && !asName)
  const hasNames = numbered.some(({ asName, asIndex }) => asName && !asIndex)
  if (hasIndexes === hasNames) return undefined
  return hasIndexes ? 'asIndex' : 'asName'
}

function answerOf(row: Row, habit: keyof Readings | undefined): string {
  const { entry, answer, asName, asIndex } = row
  const fault = (problem: string): Error =>
    faultAt(entry.place, `the answer ${show(answer)} ${problem}.`)
  if (asName && asIndex && asName !== asIndex) {
    if (habit) return `(${row[habit]})`
    throw fault(`could be (${asName}) by its text, or (${asIndex}) as an index. Give its letter`)
  }
  if (asName ?? asIndex) return `(${asName ?? asIndex})`
  if (row.hasChoices) throw fault('is none of the choices. Give its letter')
  if (entry.hasDecimalCommas && /^-?[1-9]\d{0,2},\d{3}$/.test(answer)) {
    throw fault(
      `could be two numbers. Write ${answer.replace(',', '')} or ${answer.replace(',', '.')}`
    )
  }
  return answer
}

function questionOf(row: Row, habit: keyof Readings | undefined): Question {
  const { entry, question } = row
  const wordIn = (...names: string[]): string =>
    String(fieldOf(entry, ...names) ?? '')
      .trim()
      .toLowerCase()
  const match = wordIn('match')
  if (match !== '' && match !== 'anywhere') {
    throw faultAt(
      entry.place,
      `expected 'anywhere' or nothing for match but received ${show(match)}.`
    )
  }
  return {
    question,
    answer: answerOf(row, habit),
    kind: wordIn('kind', 'category'),
    matchesAnywhere: match === 'anywhere'
  }
}

export function readQuestions(file: string): Question[] {
  const rows = readRecords(file, QUESTION_FIELDS).map(rowOf)
  const habit = habitOf(rows)
  return rows.map((row) => questionOf(row, habit))
}
