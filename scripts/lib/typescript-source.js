// The syntax of our TypeScript, for the scripts that generate something from it.

/** @param {string} source */
function statementsOf(source) {
  // Not at the top, as a fresh clone loads this file before its packages are installed.
  const { parse } = require('@babel/parser')
  return parse(source, { sourceType: 'module', plugins: ['typescript'] }).program.body
}

/**
 * The lines of a node's doc comment.
 * @param {import('@babel/types').Node} node
 */
function docLinesOf(node) {
  const comment = node.leadingComments?.findLast(({ value }) => value.startsWith('*'))
  return (comment?.value.split('\n') ?? []).flatMap(
    (line) => line.replace(/^\s*\*/, '').trim() || []
  )
}

module.exports = { docLinesOf, statementsOf }
