// npm run bench:chats: whole chats through `act`, saved and resumed halfway. It prints them, to be read.
const { randomUUID } = require('node:crypto')
const path = require('node:path')
const { readArguments } = require('../scripts/lib/arguments')
const { build } = require('../scripts/lib/build')
const { temporaryFolder } = require('../scripts/lib/folders')
const { SetupError, main, userPath } = require('../scripts/lib/shell')
const { callsOnly } = require('./lib/calls')
const { FLAGS, FLAGS_USAGE, budgetsIn, limitsOf, openExperiment } = require('./lib/experiment')
const { row } = require('./lib/figures')
const { flawOf } = require('./lib/spoilt')

const USAGE = `Usage: npm run bench:chats -- [CHATS] ${FLAGS_USAGE} [--budgets default,auto]`

const FOLDER = temporaryFolder()

/** @typedef {{ say: string, tool: string | null, uses?: string }} Turn `uses` is a pattern for an answer that uses the result. */
/** @typedef {{ app: string, turns: Turn[] }} Chat */
/** @typedef {Turn & { text: string, calls: import('..').ToolCall[], hasFlaw: boolean }} Outcome */

/**
 * @param {import('..')} model
 * @param {Chat} chat
 * @param {string} budget
 */
async function converse(model, { app, turns }, budget) {
  const { system, tools } = require('./lib/apps').openApp(app)
  const cacheKey = path.join(FOLDER, randomUUID())
  const options = { cacheKey, saveCacheToDisk: true, generationParams: limitsOf(budget) }
  /** @type {Outcome[]} */
  const outcomes = []
  for (const [index, turn] of turns.entries()) {
    if (index === Math.floor(turns.length / 2)) await model.forget(cacheKey)
    const added = [
      { role: 'system', content: system },
      { role: 'user', content: turn.say }
    ]
    const { steps, toolCalls } = await (await model.act([...tools, ...added], options)).result()
    const text = steps
      .map((step) => step.text)
      .filter(Boolean)
      .join('\n')
    outcomes.push({ ...turn, text, calls: toolCalls, hasFlaw: flawOf(text) !== undefined })
  }
  return outcomes
}

/** @param {import('..').ToolCall} call */
const textOf = ({ name, argumentsText }) => name + argumentsText

/** @param {Outcome[]} outcomes */
function cellsOf(outcomes) {
  /** @type {(all: Outcome[], isGood: (outcome: Outcome) => boolean) => string} */
  const share = (all, isGood) => `${all.filter(isGood).length} of ${all.length}`
  /** @param {Outcome} outcome */
  const hasCalled = ({ tool, calls }) => calls.some(({ name }) => name === tool)
  const needing = outcomes.filter(({ tool }) => tool !== null)
  const repeats = outcomes.map(({ calls }) => calls.length - new Set(calls.map(textOf)).size)
  return [
    share(needing, hasCalled),
    share(
      outcomes.filter(({ tool }) => tool === null),
      ({ calls }) => callsOnly(null, calls)
    ),
    share(needing.filter(hasCalled), ({ uses = '', text }) => new RegExp(uses, 'i').test(text)),
    `${repeats.reduce((sum, each) => sum + each, 0)}`,
    `${outcomes.filter(({ hasFlaw }) => hasFlaw).length}`
  ]
}

main(async () => {
  const { values, positionals } = readArguments(USAGE, {
    ...FLAGS,
    budgets: { type: 'string', default: 'default,auto' }
  })
  if (positionals.length > 1) throw new SetupError(USAGE)
  build()
  const file = positionals[0]
    ? userPath(positionals[0])
    : path.join(__dirname, 'data', 'chats.jsonl')
  const { readRecords } = require('../dist/lib/tune/records')
  /** @type {Chat[]} */
  const chats = readRecords(file).map(({ fields }) => Object(fields))
  // It has no seed, with which every step of every turn would make the same draws.
  const { model, remembered } = await openExperiment(values, {}, 4096)
  const budgets = budgetsIn(values.budgets)
  /** @type {(chat: Chat, budget: string) => Promise<Outcome[]>} */
  const outcomesOf = (chat, budget) =>
    remembered([chat, budget], () => converse(model, chat, budget))
  const all = await Promise.all(
    budgets.map(async (budget) => {
      const outcomes = await Promise.all(chats.map((chat) => outcomesOf(chat, budget)))
      return { budget, outcomes: outcomes.flat() }
    })
  )
  await model.unload()

  for (const { budget, outcomes } of all) {
    for (const { say, calls, text } of outcomes) {
      console.log(`${budget}: ${say}\n  ${[...calls.map(textOf), JSON.stringify(text)].join(' ')}`)
    }
  }
  row('Budget', 'Right tool', 'No call', 'Results used', 'Repeated calls', 'Spoilt')
  row(...Array(6).fill('---'))
  for (const { budget, outcomes } of all) row(budget, ...cellsOf(outcomes))
})
