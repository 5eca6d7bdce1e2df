// Results that outlive an interruption: one line of JSON each, in the cache folder.
const { createHash } = require('node:crypto')
const fs = require('node:fs')
const path = require('node:path')
const { cacheFolder } = require('../../scripts/lib/folders')

/** @param {unknown} value */
const hashOf = (value) =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24)

/**
 * @template Result
 * @param {unknown} identity Everything that all the results depend on.
 * @param {boolean} isFresh Whether to drop the results so far.
 */
function openJournal(identity, isFresh) {
  const file = path.join(cacheFolder(), 'budgets', `${hashOf(identity)}.jsonl`)
  fs.mkdirSync(path.dirname(file), { recursive: true })
  if (isFresh) fs.rmSync(file, { force: true })
  fs.appendFileSync(file, '\n') // Ends a line that a kill cut short.
  /** @type {Map<string, Result>} */
  const results = new Map()
  for (const line of fs.readFileSync(file, 'utf8').split('\n')) {
    try {
      const [key, result] = JSON.parse(line)
      results.set(key, result)
    } catch {
      // It is blank or cut short, and that result is made again.
    }
  }
  return {
    file,
    /** @param {unknown} task */
    get: (task) => results.get(hashOf(task)),
    /** @type {(task: unknown, result: Result) => Result} */
    add(task, result) {
      results.set(hashOf(task), result)
      fs.appendFileSync(file, `${JSON.stringify([hashOf(task), result])}\n`)
      return result
    }
  }
}

module.exports = { openJournal }
