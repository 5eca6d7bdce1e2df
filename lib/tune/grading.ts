// Whether a reply has the expected answer.

export interface Expectation {
  question: string
  /** A number, some words, or an option of the question, as "(B)". */
  answer: string
  /** Even a number or an option need only occur in the reply. */
  matchesAnywhere?: boolean
}

const SIGN = /(?:(?<![\w.)])-)?/.source
const FRACTION = /(?<![\d/])\d+\/[1-9]\d*(?![\d/]|\.\d)/.source // Not a part of a date.
const DECIMAL = /0,\d+|(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?/.source
const NUMBER = new RegExp(`${SIGN}(?:${FRACTION}|${DECIMAL})|(?<!\\w)-?\\.\\d+`, 'g')

/** What a text marks as its final answer, or else all of it. */
function conclusionOf(text: string): string {
  const plain = text
    .normalize('NFKC')
    .replaceAll('−', '-')
    .replace(/\{,\}/g, ',')
    .replace(/\\?\$/g, '')
    .replace(/\\[dt]?frac\{(-?\d+)\}\{(\d+)\}/g, '$1/$2')
  const boxed = [...plain.matchAll(/\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}/g)].at(-1)?.[1]
  return (boxed ?? /(?:^|\s)#### *([^\n]+)\s*$/.exec(plain)?.[1] ?? plain).trim()
}

function numbersIn(text: string): number[] {
  return (text.match(NUMBER) ?? []).map((each) => {
    const plain = each.replaceAll(',', /^-?0,/.test(each) ? '.' : '')
    const [numerator, denominator = 1] = plain.split('/')
    return Number(numerator) / Number(denominator)
  })
}

/** The number that a text is, if it is nothing else. */
function soleNumber(text: string): number | undefined {
  // As a spreadsheet writes large numbers.
  if (/^-?[\d.]+e[+-]?\d+$|^-?\d{1,3}( \d{3})+(\.\d+)?$/i.test(text)) {
    return Number(text.replaceAll(' ', ''))
  }
  const numbers = numbersIn(text)
  return numbers.length === 1 && /^[\s.%]*$/.test(text.replace(NUMBER, '')) ? numbers[0] : undefined
}

function wordsOf(text: string): string {
  return text
    .toLowerCase()
    .replace(/(?<![\p{L}\p{N})])[-−](?=\d)/gu, ' minus')
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()
}

/** As whole words, whatever their case and punctuation. */
function occursIn(reply: string, expected: string): boolean {
  const words = wordsOf(expected)
  if (words === '') return reply === expected
  const isSpaced = !/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(words)
  return ` ${wordsOf(reply)} `.includes(isSpaced ? ` ${words} ` : words)
}

/** The lines of a question that are options: "(B) Paris", "B) Paris" or "b. Paris". */
export function optionsIn(question: string): { letter: string; text: string }[] {
  const lines = [...question.matchAll(/^[ \t]*\(?([A-Z])(?:\)|[.:] ) *(\S.*)$/gim)]
  const options = lines.map(([, letter = '', text = '']) => {
    return { letter: letter.toUpperCase(), text: text.trim() }
  })
  return options.length > 1 ? options : []
}

/**
 * The letter of the option that a reply chooses: the one that it calls the answer, or else the last
 * that it names, by letter or by text.
 */
function chosenOption(reply: string, question: string): string | undefined {
  const plain = reply.replace(/\\text(bf)?|[*{}$]/g, '').trim()
  const declared =
    /(?:[Aa]nswer|[Cc]orrect (?:option|choice)|boxed)(?: is)?[\s:]*(?:[Oo]ption )?\(?([A-Z])(?:\)|[.:]|\s*$|\s*\\)/gm
  const alone = /^\(?([A-Z])[).]?$/.exec(plain)
  const letter = ([...plain.matchAll(declared)].at(-1) ?? alone)?.[1]
  if (letter) return letter

  const marked = plain.replace(/\b([A-Z])\)|[Oo]ption ([A-Z])\b/g, ' option$1$2 ')
  const words = ` ${wordsOf(marked)} `
  const mentions = optionsIn(question).map(({ letter, text }) => {
    const names = [`option${letter}`, text].map((name) => ` ${wordsOf(name)} `)
    return { letter, at: Math.max(...names.map((name) => words.lastIndexOf(name))) }
  })
  return mentions.filter(({ at }) => at >= 0).sort((a, b) => b.at - a.at)[0]?.letter
}

/** docs/choosing-a-budget.md has the rules. */
export function isRight(reply: string, expectation: Expectation): boolean {
  const { question, answer, matchesAnywhere } = expectation
  if (matchesAnywhere) return occursIn(reply, answer)
  if (/^\([A-Z]\)$/.test(answer)) return chosenOption(reply, question) === answer[1]
  const [given, expected] = [conclusionOf(reply), conclusionOf(answer)]
  const number = soleNumber(expected)
  if (number === undefined) {
    const hasDecimalComma = /^-?\d+,\d+$/.test(expected)
    const withPoint = { question, answer: expected.replace(',', '.') }
    return occursIn(given, expected) || (hasDecimalComma && isRight(reply, withPoint))
  }
  // "It takes 180 minutes to go 3 miles" ends with a number that only repeats the question.
  const repeated = numbersIn(question).filter((each) => each !== number)
  return numbersIn(given).findLast((each) => !repeated.includes(each)) === number
}
