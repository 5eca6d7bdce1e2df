// npm run bench:replies: the seconds for each reply, and the right answers, on a mix of easy and hard
// questions. thinkcap under 'auto' takes turns with llama-server and node-llama-cpp, each at its
// defaults and with the cap that 'auto' has.
const { spawn } = require('node:child_process')
const { once } = require('node:events')
const { hostname } = require('node:os')
const path = require('node:path')
const { countOf, readArguments } = require('../scripts/lib/arguments')
const { build } = require('../scripts/lib/build')
const { SetupError, main, userPath } = require('../scripts/lib/shell')
const { ensureReasoner } = require('../scripts/models/catalog')
const { tied } = require('./lib/children')
const { row } = require('./lib/figures')
const { generate, load } = require('./lib/models')
const { installPeers } = require('./lib/peers')
const { clientOf, llamaServer } = require('./lib/upstream')

const USAGE = `Usage: npm run bench:replies -- QUESTIONS [--each N] [--fresh]
It takes the first N questions of the kind 'everyday', and the first N of the others. On two cores, a
pair of them takes about 10 minutes. The same command goes on where an earlier one has stopped.`

const CONTEXT = 4096
const CAP = 256
/** A reply that is not over by then counts with the time that it has taken. */
const MOST_TOKENS = 2048

/** @typedef {(question: string) => Promise<string>} Ask Gives the answer without its thought. */

/**
 * @param {string} file
 * @param {number} threads
 * @param {string[]} flags
 * @returns {Promise<Ask>}
 */
async function startLlamaServer(file, threads, flags) {
  const server = await llamaServer(['-m', file, '-t', `${threads}`, '-c', `${CONTEXT}`, ...flags])
  return async (content) => {
    const messages = [{ role: 'user', content }]
    return (await server.chat({ messages, max_tokens: MOST_TOKENS })).text
  }
}

/**
 * @param {string} file
 * @param {number} threads
 * @returns {Promise<(thoughtTokens?: number) => Ask>}
 */
async function startNodeLlamaCpp(file, threads) {
  const program = path.join(installPeers(), 'node-llama-cpp-chat.js')
  const args = [program, JSON.stringify({ file, threads, context: CONTEXT })]
  const child = tied(spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'ignore'] }))
  const [port] = await once(child.stdout, 'data')
  const { post } = clientOf(`http://127.0.0.1:${Number(port)}`)
  return (thoughtTokens) => async (question) =>
    Object(await post('reply', { question, maxTokens: MOST_TOKENS, thoughtTokens })).text
}

/** @returns {Promise<Record<string, Ask>>} */
async function startContenders() {
  const file = await ensureReasoner('smollm3', 'Q4_K_M')
  const model = await load(file, { speculative: undefined, ctx_size: CONTEXT })
  const threads = model.info?.threads ?? 1
  const params = { reasoning_budget: 'auto', predict: MOST_TOKENS }
  const nodeLlamaCpp = await startNodeLlamaCpp(file, threads)
  return {
    "thinkcap, 'auto'": async (question) => (await generate(model, question, params)).text,
    'llama-server': await startLlamaServer(file, threads, []),
    [`llama-server, ${CAP}`]: await startLlamaServer(file, threads, [
      '--reasoning-budget',
      `${CAP}`
    ]),
    'node-llama-cpp': nodeLlamaCpp(),
    [`node-llama-cpp, ${CAP}`]: nodeLlamaCpp(CAP)
  }
}

/**
 * @param {Ask} ask
 * @param {string} question
 */
async function timedReply(ask, question) {
  const start = performance.now()
  const text = await ask(question)
  return { text, seconds: (performance.now() - start) / 1000 }
}

/** @typedef {{ name: string, isEasy: boolean, seconds: number, isRight: boolean }} Outcome */

/** @param {Outcome[]} outcomes */
function cellsOf(outcomes) {
  const seconds = outcomes.reduce((sum, each) => sum + each.seconds, 0) / outcomes.length
  const right = outcomes.filter((each) => each.isRight).length
  return [seconds.toFixed(1), `${right} of ${outcomes.length}`]
}

main(async () => {
  const { values, positionals } = readArguments(USAGE, {
    each: { type: 'string', default: '8' },
    fresh: { type: 'boolean', default: false }
  })
  if (positionals.length !== 1) throw new SetupError(USAGE)
  const each = countOf(values.each, '--each')
  build()
  const { isRight } = require('../dist/lib/tune/grading')
  const all = require('../dist/lib/tune/questions').readQuestions(userPath(String(positionals[0])))
  const easy = all.filter(({ kind }) => kind === 'everyday').slice(0, each)
  const hard = all.filter(({ kind }) => kind !== 'everyday').slice(0, each)
  const contenders = Object.entries(await startContenders())
  const journal = require('../dist/lib/tune/journal').openJournal(
    ['replies', hostname()],
    values.fresh
  )

  /** @type {Outcome[]} */
  const outcomes = []
  for (const question of easy.flatMap((one, index) => [one, ...hard.slice(index, index + 1)])) {
    const isEasy = easy.includes(question)
    for (const [name, ask] of contenders) {
      const task = [name, question.question]
      const { text, seconds } = Object(
        journal.get(task) ?? journal.add(task, await timedReply(ask, question.question))
      )
      const outcome = {
        name,
        isEasy,
        seconds,
        isRight: isRight(text, { ...question, matchesAnywhere: isEasy })
      }
      outcomes.push(outcome)
      console.log(JSON.stringify({ ...outcome, expected: question.answer, text }))
    }
  }
  row('', 'Seconds', 'Right', 'Easy: seconds', 'Right', 'Hard: seconds', 'Right')
  row(...Array(7).fill('---'))
  for (const [name] of contenders) {
    const own = outcomes.filter((outcome) => outcome.name === name)
    const groups = [own, ...[true, false].map((is) => own.filter(({ isEasy }) => isEasy === is))]
    row(name, ...groups.flatMap(cellsOf))
  }
}).then(() => process.exit())
