// Whether an answer is right, and what many such verdicts say.

const NUMBER = /(?:(?<![\w.)])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<!\w)-?\.\d+/g

/**
 * What a text marks as its final answer, or else all of it.
 * @param {string} text
 */
function conclusionOf(text) {
  const plain = text
    .normalize('NFKC')
    .replaceAll('−', '-')
    .replace(/\{,\}/g, ',')
    .replace(/\\?\$/g, '')
  const boxed = [...plain.matchAll(/\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}/g)].at(-1)?.[1]
  return (boxed ?? /(?:^|\s)#### *([^\n]+)\s*$/.exec(plain)?.[1] ?? plain).trim()
}

/** @param {string} text */
const numbersIn = (text) =>
  (text.match(NUMBER) ?? []).map((each) => Number(each.replaceAll(',', '')))

/** @param {string} text */
const wordsOf = (text) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()

/**
 * As whole words, whatever their case and punctuation.
 * @param {string} answer
 * @param {string} expected
 */
function occursIn(answer, expected) {
  const words = wordsOf(expected)
  if (words === '') return answer === expected
  const isSpaced = !/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(words)
  return ` ${wordsOf(answer)} `.includes(isSpaced ? ` ${words} ` : words)
}

/**
 * The letter of the option that an answer chooses: the one that it calls the answer, or else the
 * last that it names, by letter or by text.
 * @param {string} answer
 * @param {string} question With a line such as "(B) Paris" for each option.
 */
function chosenOption(answer, question) {
  const plain = answer.replace(/\\text(bf)?|[*{}$]/g, '')
  const declared =
    /(?:[Aa]nswer|[Cc]orrect (?:option|choice)|boxed)(?: is)?[\s:]*(?:[Oo]ption )?\(?([A-Z])(?:\)|[.:]|\s*$|\s*\\)/gm
  const letter = [...plain.matchAll(declared)].at(-1)?.[1]
  if (letter) return letter

  const marked = plain.replace(/\(([A-Z])\)|[Oo]ption ([A-Z])\b/g, ' option$1$2 ')
  const words = ` ${wordsOf(marked)} `
  const mentions = [...question.matchAll(/^\(([A-Z])\) *(.+)$/gm)].map(([, each, text]) => {
    const names = [`option${each}`, String(text)].map((name) => ` ${wordsOf(name)} `)
    return { letter: each, at: Math.max(...names.map((name) => words.lastIndexOf(name))) }
  })
  return mentions.filter(({ at }) => at >= 0).sort((a, b) => b.at - a.at)[0]?.letter
}

/**
 * An option such as "(B)" must be the chosen one. A number must equal the last one of the answer's
 * conclusion. Other text must occur in it.
 * @param {string} answer
 * @param {string} expected
 * @param {string} [question]
 */
function isRight(answer, expected, question = '') {
  if (/^\([A-Z]\)$/.test(expected)) return chosenOption(answer, question) === expected[1]
  const [given, gold] = [conclusionOf(answer), conclusionOf(expected)]
  // As a spreadsheet writes large numbers.
  if (/^-?[\d.]+e[+-]?\d+$|^-?\d{1,3}( \d{3})+(\.\d+)?$/i.test(gold)) {
    return numbersIn(given).at(-1) === Number(gold.replaceAll(' ', ''))
  }
  const numbers = numbersIn(gold)
  if (numbers.length === 1 && /^[\s.%]*$/.test(gold.replace(NUMBER, ''))) {
    return numbersIn(given).at(-1) === numbers[0]
  }
  return occursIn(given, gold)
}

/**
 * Whether a value is one of those accepted, as the Berkeley Function Calling Leaderboard lists
 * them: '' stands for a missing one, and an object has a list for each of its keys.
 * @param {unknown} value
 * @param {unknown} accepted
 * @returns {boolean}
 */
function fits(value, accepted) {
  if (value === undefined) return accepted === ''
  if (typeof accepted === 'string') {
    const bare = (/** @type {string} */ text) => text.toLowerCase().replace(/[\s,./_*^-]/g, '')
    return typeof value === 'string' && bare(value) === bare(accepted)
  }
  if (Array.isArray(accepted)) {
    const isAsLong = Array.isArray(value) && value.length === accepted.length
    return isAsLong && accepted.every((each, index) => fits(value[index], each))
  }
  if (typeof accepted !== 'object' || accepted === null) return value === accepted
  return Object.keys({ ...Object(value), ...accepted }).every((key) =>
    [Object(accepted)[key] ?? []].flat().some((each) => fits(Object(value)[key], each))
  )
}

/**
 * @param {{ name: string, arguments: unknown }[]} calls
 * @param {Record<string, unknown>} accepted The right tool, with the values of its arguments.
 */
function isRightCall([call, ...others], accepted) {
  return call !== undefined && others.length === 0 && fits(call.arguments, accepted[call.name])
}

/**
 * Wilson's 95% interval, which holds up for few trials and for shares near 0 and 1.
 * @param {number} right
 * @param {number} count
 * @returns {[number, number]}
 */
function intervalOf(right, count) {
  const z = 1.96
  const centre = (right + z ** 2 / 2) / (count + z ** 2)
  const spread = (z * Math.sqrt((right * (count - right)) / count + z ** 2 / 4)) / (count + z ** 2)
  return [Math.max(0, centre - spread), Math.min(1, centre + spread)]
}

/**
 * Whether the first verdicts are worse than chance explains: a one-sided sign test at 5%, over the
 * questions on which the two differ.
 * @param {boolean[]} verdicts
 * @param {boolean[]} others
 */
function isWorse(verdicts, others) {
  const wins = verdicts.filter((right, index) => right && !others[index]).length
  const differing = verdicts.filter((right, index) => right !== others[index]).length
  let chance = 0
  let logTerm = -differing * Math.LN2
  for (let count = 0; count <= wins; count++) {
    chance += Math.exp(logTerm)
    logTerm += Math.log((differing - count) / (count + 1))
  }
  return chance < 0.05
}

module.exports = { intervalOf, isRight, isRightCall, isWorse, occursIn }
