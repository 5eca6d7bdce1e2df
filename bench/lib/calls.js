// Whether a tool call is right.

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

module.exports = { isRightCall }
