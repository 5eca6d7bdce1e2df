// When the answer begins under `reasoning_budget: { seconds }`, alone and among other runs.
const { ensureReasoner } = require('../scripts/models/catalog')
const { row, summary } = require('./lib/figures')
const { filler, generate, load } = require('./lib/models')

const RUNS = 20

/** @typedef {import('..')} Llm */
/** @typedef {{ answer: number, share: number | undefined, isSkipped: boolean }} Timing */

let asked = 0

/**
 * Asks for a product that the model cannot settle in time, after notes of varying length.
 * @param {Llm} model
 * @param {number} seconds
 * @returns {Promise<Timing>}
 */
async function timeRun(model, seconds) {
  const count = ++asked
  const notes = count % 3 ? '' : `${await filler(model, 32, count)}\n`
  const question = `${notes}What is ${48611 + 997 * count} times ${7351 + 89 * count}?`
  const generationParams = { reasoning_budget: { seconds }, reasoning_effort: 'xhigh' }
  const start = performance.now()
  const response = await model.run(question, { generationParams })
  /** @type {Record<string, number>} */
  const times = {}
  for await (const event of response.events()) {
    const time = (performance.now() - start) / 1000
    if (event.type === 'prefill' && event.done < event.total) continue
    if (event.type === 'text' && event.text.trim() === '') continue
    times[event.type] ??= time
    if (event.type === 'text') response.cancel()
  }
  const { prefill = 0, reasoning, 'reasoning-end': end = 0, text = Number.NaN } = times
  const isCut = reasoning !== undefined && (await response.result()).stats.reasoningEnd === 'time'
  const share = isCut ? (end - prefill) / (seconds - prefill) : undefined
  return { answer: text, share, isSkipped: reasoning === undefined }
}

/**
 * One run after another, each with a new prompt, a thought that is cut, and an answer.
 * @param {Llm} model
 * @param {number} lane
 * @param {AbortSignal} signal
 */
async function keepBusy(model, lane, signal) {
  for (let round = 0; !signal.aborted; round++) {
    const prompt = `${await filler(model, 64, `${lane}.${round}`)} Write a story about these notes.`
    const params = { reasoning_budget: 48 + 16 * lane, predict: 160 }
    await generate(model, prompt, params, { signal }).catch((error) => {
      if (error.code !== 'CANCELLED') throw error
    })
  }
}

/**
 * @param {Llm} model
 * @param {string} company
 * @param {number} seconds
 * @param {number} together
 */
async function measure(model, company, seconds, together = 1) {
  /** @type {Timing[]} */
  const timings = []
  while (timings.length < RUNS) {
    const runs = Array.from({ length: together }, () => timeRun(model, seconds))
    timings.push(...(await Promise.all(runs)))
  }
  const answers = timings.map(({ answer }) => answer)
  const shares = timings.flatMap(({ share }) => (share === undefined ? [] : 100 * share))
  row(
    company,
    `${seconds}`,
    `${answers.filter((time) => time <= 1.05 * seconds).length} of ${RUNS}`,
    summary(answers, 2),
    Math.max(...answers).toFixed(2),
    summary(shares, 0),
    Math.min(...shares).toFixed(0),
    `${timings.filter(({ isSkipped }) => isSkipped).length}`
  )
}

module.exports = async function deadlines() {
  const config = { parallel: 4, ctx_size: 4 * 2048, speculative: undefined }
  const model = await load(await ensureReasoner('smollm3'), config)
  await generate(model, '?', {}, { prefill: true }) // The template's system prompt.
  console.log('\n## Time limits, in seconds\n')
  const columns = ['Company', 'Limit', 'Within it and 5%', 'Answer begins', 'Latest']
  row(...columns, 'Time used by the thought, %', 'Least', 'Thoughts skipped')
  row(...Array(8).fill('---'))
  await measure(model, 'Alone', 5)

  const stop = new AbortController()
  const others = [0, 1, 2].map((lane) => keepBusy(model, lane, stop.signal))
  await measure(model, 'Among three other runs', 8)
  stop.abort()
  await Promise.all(others)

  await measure(model, 'Four that are due at once', 15, 4)
  await model.unload()
}
