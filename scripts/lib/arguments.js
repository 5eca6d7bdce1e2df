const { parseArgs } = require('node:util')
const { SetupError } = require('./shell')

/**
 * The command line, with `usage` in any complaint.
 * @template {NonNullable<import('node:util').ParseArgsConfig['options']>} Options
 * @param {string} usage
 * @param {Options} options
 */
function readArguments(usage, options) {
  // parseArgs would take the -1 in `--budget -1` for an option.
  const line = process.argv.slice(2).join('\0')
  const args = line
    .replace(/(--\w+)\0(?=-\d)/g, '$1=')
    .split('\0')
    .filter((each) => each !== '')
  try {
    return parseArgs({ args, allowPositionals: true, options })
  } catch (error) {
    throw new SetupError(`${Object(error).message}\n${usage}`)
  }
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
