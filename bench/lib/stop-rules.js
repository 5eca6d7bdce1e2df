// Rules for ending a thought, replayed on what bench/native/record-thoughts.cpp recorded.

/** @typedef {{ text: string, tokens: number }} Answer */

/**
 * @typedef {object} Pause A sentence's end.
 * @property {number} tokens Of thought before it.
 * @property {number} closing The probability of the closing tag there.
 * @property {number} cue The tokens that prompt the trial answer.
 * @property {[piece: string, probability: number][]} words The trial answer.
 * @property {Answer} [answer] The real one, after a cut there.
 */

/** @typedef {{ question: string, tokens: number, pauses: Pause[], answer: Answer }} Thought */

/** @typedef {(pause: Pause, earlier: Pause[]) => { stops: boolean, cost: number }} Rule */

/**
 * As addon/reasoning/trial.cpp runs it.
 * @param {Pause} pause
 * @param {number} needed
 */
function trial({ cue, words }, needed) {
  const end = words.findIndex(([piece]) => /[*\n]/.test(piece))
  const doubt = words.findIndex(([, probability]) => probability < needed)
  const stops = end > 0 && (doubt < 0 || doubt >= end)
  return { stops, cost: cue + Math.min(...[end, doubt, words.length].filter((at) => at >= 0)) }
}

/** @param {Pause | undefined} pause */
const triedAnswer = (pause) => pause?.words.map(([piece]) => piece).join('')

/** @type {(after: number) => Rule} */
const cap = (after) => (pause) => ({ stops: pause.tokens >= after, cost: 0 })

/** @type {(needed: (tokens: number) => number) => Rule} */
const sure = (needed) => (pause) => trial(pause, needed(pause.tokens))

/** @type {Record<string, Rule>} */
const RULES = {
  Never: cap(Number.POSITIVE_INFINITY),
  'After 100 tokens': cap(100),
  'After 220 tokens': cap(220),
  'The closing tag has a probability of 0.0001': ({ closing }) => ({
    stops: closing >= 1e-4,
    cost: 2
  }),
  'Two trials in a row agree': (pause, earlier) => ({
    stops: triedAnswer(pause) === triedAnswer(earlier.at(-1)),
    cost: pause.cue + pause.words.length
  }),
  'A trial is 70% sure': sure(() => 0.7),
  'A trial is 90% sure': sure(() => 0.9),
  'A trial is 97% sure': sure(() => 0.97),
  "'auto'": sure((tokens) => 768 / (768 + 320 + tokens))
}

/**
 * The reply that a rule leads to. Few pauses have a real answer, so the nearest one stands in.
 * @param {Rule} rule
 * @param {Thought} thought
 * @returns {Answer} With the tokens of the thought and the trials too.
 */
function replay(rule, thought) {
  let [length, trials] = [thought.tokens, 0]
  for (const [index, pause] of thought.pauses.entries()) {
    const { stops, cost } = rule(pause, thought.pauses.slice(0, index))
    trials += cost
    if (!stops) continue
    length = pause.tokens
    break
  }
  const { answer = thought.answer } = [...thought.pauses, thought]
    .filter((each) => each.answer)
    .reduce((a, b) => (Math.abs(b.tokens - length) < Math.abs(a.tokens - length) ? b : a))
  return { text: answer.text, tokens: length + trials + answer.tokens }
}

module.exports = { RULES, replay }
