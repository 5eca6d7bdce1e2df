// The ways in which a cut thought spoils the answer after it. The last knows only English.

const FLAWS = {
  'begins with a role': /^\s*(assistant|user|system|tool)\s*(:|\n|$)/i,
  'holds a piece of a tag': /<\/?\s*(think|tool_|response)|(think|response)\s*>|<\||\|>/,
  'thinks aloud':
    /^\s*(okay|alright|so,)|\b(wait|hmm+)[,.!]|\blet me (think|see|try|check|double|re)|\bthe user\b/i
}

/**
 * The name of the answer's first flaw, if it has one.
 * @param {string} answer
 */
function flawOf(answer) {
  return Object.entries(FLAWS).find(([, pattern]) => pattern.test(answer))?.[0]
}

module.exports = { flawOf }
