// What is kept: a chat's cache after a side request, a warm start, and runs whose slots have gaps.
const fs = require('node:fs')
const path = require('node:path')
const { temporaryFolder } = require('../scripts/lib/folders')
const { capture } = require('../scripts/lib/shell')
const { ensureReasoner } = require('../scripts/models/catalog')
const { compare, interleave, row, summary, table } = require('./lib/figures')
const { BARE, endless, filler, generate, load } = require('./lib/models')
const { installPeers } = require('./lib/peers')

const BRIEFLY = { predict: 4, reasoning_budget: 0 }

/** @param {string} file */
async function sideRequest(file) {
  const model = await load(file, { ctx_size: 4096 })
  const chat = { cacheKey: path.join(temporaryFolder(), 'chat') }
  await generate(model, await filler(model, 3000, 0), BRIEFLY, chat)
  const turn = async () => (await generate(model, 'Tell me more.', BRIEFLY, chat)).stats.TTFT
  const afterTitle = async (/** @type {number} */ round) => {
    await generate(model, `Give a title to chat ${round}, which is about short notes.`, BRIEFLY)
    return turn()
  }
  const rounds = await interleave(7, afterTitle, turn)
  compare('First token at 3,000 tokens after a side request, to none, ms', rounds, '1.5 or less')
  await model.unload()
}

/** @param {string} file */
async function warmStart(file) {
  const promptCacheDir = temporaryFolder()
  const measuring = await load(file, { ctx_size: 64 })
  /** @type {import('..').Prompt} */
  const prompt = [
    { role: 'system', content: await filler(measuring, 800, 0) },
    { type: 'function', name: 'find_note', description: 'Finds the notes of one day' },
    { role: 'user', content: 'What did I note on day 3?' }
  ]
  await measuring.unload()
  const firstToken = async () => {
    const model = await load(file, { ctx_size: 4096, promptCacheDir })
    const { stats } = await generate(model, prompt, { predict: 1 })
    await model.unload()
    return stats.TTFT
  }
  await firstToken()
  const rounds = await interleave(
    3,
    () => {
      fs.rmSync(promptCacheDir, { recursive: true })
      return firstToken()
    },
    firstToken
  )
  compare('First token after a load, cold to warm, ms', rounds, '10 or more')
}

/** @param {string} file */
async function scatteredSlots(file) {
  const model = await load(file, { ...BARE, parallel: 8, ctx_size: 8 * 512 })
  const logit_bias = await endless(model)
  // Eight runs take the slots in turn, and four of them end at once.
  const cost = (/** @type {(run: number) => boolean} */ isLong) => async () => {
    await model.unload()
    await model.load()
    const runs = Array.from({ length: 8 }, (_, run) =>
      generate(model, `${run}. Once`, { predict: isLong(run) ? 48 : 2, logit_bias })
    )
    const long = (await Promise.all(runs)).filter((_, run) => isLong(run))
    return 4000 / long.reduce((sum, { stats }) => sum + stats.TPS, 0)
  }
  const rounds = await interleave(
    5,
    cost((run) => run % 2 === 1),
    cost((run) => run < 4)
  )
  compare('A step of four runs in scattered slots, to adjacent ones, ms', rounds, '1.1 or less')
  await model.unload()
}

/** @param {string} file */
async function onNodeLlamaCpp(file) {
  const model = await load(file, { ctx_size: 64 })
  const [chat, preamble] = [await filler(model, 3000, 0), await filler(model, 1000, 0)]
  const work = JSON.stringify({ file, threads: model.info?.threads, chat, preamble })
  await model.unload()
  const program = path.join(installPeers(), 'node-llama-cpp-caches.js')
  const { coldStart, turn, afterTitle, scattered, adjacent } = JSON.parse(
    capture(process.execPath, [program, work])
  )
  compare('node-llama-cpp after a side request, to none, ms', [[afterTitle], [turn]], '')
  row('node-llama-cpp, first token after a load, ms', summary([coldStart]), '', '', '')
  compare('node-llama-cpp in scattered slots, to adjacent ones, ms', [scattered, adjacent], '')
}

module.exports = async function caches() {
  table('Caches and slots, on SmolLM3 in Q4_0')
  const file = await ensureReasoner('smollm3', 'Q4_0')
  for (const measure of [sideRequest, warmStart, scatteredSlots, onNodeLlamaCpp])
    await measure(file)
}
