// npm run bench:pauses: records a model's thoughts once, and then compares stop rules on the records.
// docs/choosing-a-budget.md explains.
const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const readline = require('node:readline')
const { countOf, readArguments } = require('../scripts/lib/arguments')
const { build, nativeTool } = require('../scripts/lib/build')
const { SetupError, main, step, userPath } = require('../scripts/lib/shell')
const { ensureSmolLm3 } = require('../scripts/models/catalog')
const { row } = require('./lib/figures')
const { RULES, replay } = require('./lib/stop-rules')

const USAGE =
  'Usage: npm run bench:pauses -- QUESTIONS [--model FILE.gguf] [--parallel RUNS] [--threads N] [--fresh]'

const PAUSES = [8, 36, 68, 100, 140, 180, 220, 280, 340, 400, 470, 560]
const CAPS = [100, 220]

/** What bench/native/record-thoughts.cpp is to do with each question. */
const PLAN = {
  cue: 'Final answer: **',
  message: "\n\nTime is up. I'll answer now, concisely, in the user's language.",
  sampling: { temp: 0.6, top_k: 40, top_p: 0.95, min_p: 0.05 },
  pauses: PAUSES.map((after) => ({ after, isCap: CAPS.includes(after) })),
  levels: [0.7, 0.9, 0.97],
  longestThought: 640,
  longestAnswer: 400,
  context: 1536
}

/** @typedef {import('./lib/stop-rules').Thought} Thought */

/**
 * @param {object} plan
 * @param {(thought: Thought) => void} onThought
 */
async function record(plan, onThought) {
  const recorder = spawn(nativeTool('record-thoughts'), { stdio: ['pipe', 'pipe', 'inherit'] })
  const closed = once(recorder, 'close')
  recorder.stdin.end(JSON.stringify(plan))
  for await (const line of readline.createInterface(recorder.stdout)) onThought(JSON.parse(line))
  const [status] = await closed
  if (status !== 0) throw new SetupError('The recorder failed.')
}

/** @param {[import('../dist/lib/tune/questions').Question, Thought][]} records */
function printTable(records) {
  const { isRight } = require('../dist/lib/tune/grading')
  const kinds = [...new Set(records.map(([{ kind }]) => kind))].sort()
  row('Stop when', 'Right', 'All tokens', ...kinds.map((kind) => `Tokens, ${kind}`))
  row(...Array(3 + kinds.length).fill('---'))
  for (const [name, rule] of Object.entries(RULES)) {
    const outcomes = records.map(([question, thought]) => {
      const { text, tokens } = replay(rule, thought)
      return { kind: question.kind, right: isRight(text, question), tokens }
    })
    /** @param {typeof outcomes} all */
    const mean = (all) => (all.reduce((sum, { tokens }) => sum + tokens, 0) / all.length).toFixed(0)
    row(
      name,
      `${outcomes.filter(({ right }) => right).length} of ${outcomes.length}`,
      mean(outcomes),
      ...kinds.map((kind) => mean(outcomes.filter((each) => each.kind === kind)))
    )
  }
}

main(async () => {
  const { values, positionals } = readArguments(USAGE, {
    model: { type: 'string' },
    parallel: { type: 'string', default: '16' },
    threads: { type: 'string', default: '2' },
    fresh: { type: 'boolean', default: false }
  })
  if (positionals.length !== 1) throw new SetupError(USAGE)
  const parallel = countOf(values.parallel, '--parallel')
  const threads = countOf(values.threads, '--threads')
  build()
  const { openJournal } = require('../dist/lib/tune/journal')
  const { readQuestions } = require('../dist/lib/tune/questions')
  const all = readQuestions(userPath(String(positionals[0])))
  const model = values.model ? userPath(values.model) : await ensureSmolLm3()
  /** @type {import('../dist/lib/tune/journal').Journal<Thought>} */
  const journal = openJournal([model, fs.statSync(model).mtimeMs, PLAN], values.fresh)
  step(`Records are kept in ${journal.file}, and the same command goes on from there`)

  const questions = all.map(({ question }) => question).filter((each) => !journal.get(each))
  if (questions.length > 0) {
    const plan = { ...PLAN, model, parallel, threads, questions }
    await record(plan, (thought) => journal.add(thought.question, thought))
  }
  printTable(all.map((each) => [each, /** @type {Thought} */ (journal.get(each.question))]))
})
