// From a file's records to questions with their expected answers.
import { show } from '../core/errors'
import { isObject } from '../core/json'
import { type Expectation, optionsIn } from './grading'
import { type Entry, faultAt, fieldOf, readRecords, textField } from './records'

export interface Question extends Expectation {
  /** Questions of one kind are also reported apart. Empty if there is none. */
  kind: string
}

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

/** The letter of the option that `answer` names: by that letter, its text, or its index from 0. */
function letterOf(answer: string, question: string, isIndex: boolean): string | undefined {
  const options = optionsIn(question)
  const letter = /^\(?([A-Z])(?:[).:](?:\s.*)?)?$/is.exec(answer)?.[1]?.toUpperCase()
  const found = isIndex
    ? options[Number(answer)]
    : (options.find((option) => option.letter === letter) ??
      options.find((option) => option.text.toLowerCase() === answer.toLowerCase()))
  return found?.letter
}

function questionOf(entry: Entry): Question {
  const answerFields = ['answer', 'gold', 'expected', 'target', 'correct']
  const stem = textField(entry, 'question', 'problem', 'prompt', 'input').trim()
  const answer = textField(entry, ...answerFields).trim()
  if (!stem || !answer) throw faultAt(entry.place, `the ${stem ? 'answer' : 'question'} is empty.`)

  const choices = choicesOf(entry)
  const hasChoices = choices.length > 1
  const question = hasChoices ? withChoices(stem, choices) : stem
  const isIndex = hasChoices && typeof fieldOf(entry, ...answerFields) === 'number'
  const letter = letterOf(answer, question, isIndex)
  if (hasChoices && !letter) {
    throw faultAt(
      entry.place,
      `the answer ${show(answer)} is none of the choices. Give its letter.`
    )
  }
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
    answer: letter ? `(${letter})` : answer,
    kind: wordIn('kind', 'category'),
    matchesAnywhere: match === 'anywhere'
  }
}

export function readQuestions(file: string): Question[] {
  return readRecords(file).map(questionOf)
}
