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

/** @typedef {Record<string, unknown>} Accepted A tool's name, with the values of its arguments. */

/**
 * Whether the calls are the accepted ones and no others, in any order.
 * @param {{ name: string, arguments: unknown }[]} calls
 * @param {Accepted[]} accepted
 * @returns {boolean}
 */
function areRightCalls([call, ...others], accepted) {
  if (call === undefined) return accepted.length === 0
  return accepted.some(
    (each, index) =>
      fits(call.arguments, each[call.name]) && areRightCalls(others, accepted.toSpliced(index, 1))
  )
}

/**
 * @param {string | null} tool Null for no call at all.
 * @param {{ name: string }[]} calls
 */
function callsOnly(tool, calls) {
  return calls.every(({ name }) => name === tool) && (tool === null || calls.length > 0)
}

module.exports = { areRightCalls, callsOnly }
