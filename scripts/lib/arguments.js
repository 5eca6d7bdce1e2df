const { parseArgs } = require('node:util')
const { SetupError } = require('./shell')

/**
 * The command line, with `usage` in any complaint.
 * @template {NonNullable<import('node:util').ParseArgsConfig['options']>} Options
 * @param {string} usage
 * @param {Options} options
 */
function readArguments(usage, options) {
  // Strict parsing would refuse a value that begins with a dash, such as -1.
  const { values, positionals } = parseArgs({ options, strict: false })
  for (const [name, value] of Object.entries(values)) {
    if (typeof [value].flat()[0] === options[name]?.type) continue
    throw new SetupError(`Cannot use --${name} that way.\n${usage}`)
  }
  return /** @type {ReturnType<typeof parseArgs<{ options: Options, allowPositionals: true }>>} */ ({
    values,
    positionals
  })
}

/**
 * @param {string} text
 * @param {string} flag
 */
function countOf(text, flag) {
  if (/^[1-9]\d*$/.test(text.trim())) return Number(text)
  throw new SetupError(`Expected a whole number above 0 for ${flag} but received '${text}'.`)
}

module.exports = { countOf, readArguments }
