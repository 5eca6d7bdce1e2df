// What the benchmarks of replies share: their flags, their model, and a journal to resume from.
const { createHash } = require('node:crypto')
const fs = require('node:fs')
const { countOf } = require('../../scripts/lib/arguments')
const { step, userPath } = require('../../scripts/lib/shell')
const { REASONER_NAMES, ensureReasoner } = require('../../scripts/models/catalog')

const FLAGS = /** @type {const} */ ({
  model: { type: 'string', default: 'smollm3' },
  parallel: { type: 'string', default: '24' },
  threads: { type: 'string' },
  fresh: { type: 'boolean', default: false }
})

const FLAGS_USAGE = `[--model ${REASONER_NAMES.join('|')}|FILE.gguf] [--parallel RUNS] [--threads N] [--fresh]`

/** @param {string} list */
const budgetsIn = (list) =>
  list
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)

/** @param {string} budget `default` stands for none. */
const limitsOf = (budget) => (budget === 'default' ? {} : { reasoning_budget: budget })

/**
 * With one seed for all, every reply would make the same first draw. That of seed 1 is 0.997, which
 * picks the least likely token that the sampler allows.
 * @param {unknown} request
 * @param {number} round
 */
const seedOf = (request, round) =>
  createHash('sha256')
    .update(JSON.stringify([request, round]))
    .digest()
    .readUInt16LE()

/**
 * Loads the model. `remembered` gives a task's result from an earlier command, or else does the task.
 * @param {{ model: string, parallel: string, threads?: string, fresh: boolean }} flags
 * @param {import('../..').Config} settings All that the replies depend on.
 * @param {number} context The most tokens of one run.
 */
async function openExperiment(flags, settings, context) {
  const Llm = require('../..')
  const { openJournal } = require('../../dist/lib/tune/journal')
  const parallel = countOf(flags.parallel, '--parallel')
  const name = REASONER_NAMES.find((each) => each === flags.model.toLowerCase())
  const file = name ? await ensureReasoner(name) : userPath(flags.model)
  const config = { ...settings, parallel, threads: flags.threads, ctx_size: parallel * context }
  const model = new Llm({ files: { model: file }, config })
  await model.load()
  const journal = openJournal([file, fs.statSync(file).mtimeMs, settings], flags.fresh)
  step(`Replies are kept in ${journal.file}, and the same command goes on from there`)

  /**
   * @template Result
   * @param {unknown} task
   * @param {() => Promise<Result>} perform
   * @returns {Promise<Result>}
   */
  const remembered = async (task, perform) =>
    /** @type {Result} */ (journal.get(task) ?? journal.add(task, await perform()))
  return { file, model, remembered }
}

module.exports = { FLAGS, FLAGS_USAGE, budgetsIn, limitsOf, openExperiment, seedOf }
