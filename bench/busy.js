// The default threads beside other programs, against a single thread and against node-llama-cpp.
const { ensureReasoner } = require('../scripts/models/catalog')
const { LOADS, beside } = require('./lib/busy')
const { compare, interleave, table } = require('./lib/figures')
const { load } = require('./lib/models')
const { contenders, start } = require('./lib/peers')

const ROUNDS = 5

/** @typedef {Awaited<ReturnType<typeof start>>} Contender */

/** @param {string} smallModel */
module.exports = async function busy(smallModel) {
  const { 'thinkcap on Node': ours = [], 'node-llama-cpp': theirs = [] } = contenders()
  table('On a busy machine, in tokens per second')
  /** @type {[string, string, number][]} Each with the tokens of a round. */
  const models = [
    ['SmolLM2', smallModel, 96],
    ['SmolLM3', await ensureReasoner('smollm3', 'Q4_0'), 17]
  ]
  for (const [name, file, tokens] of models) {
    const model = await load(file, { ctx_size: 64 })
    const usual = { file, threads: model.info?.threads ?? 1, context: 1024 }
    await model.unload()
    const single = { ...usual, threads: 1 }
    const [defaults, singles, peers] = [
      [await start(ours, usual), await start(ours, usual)],
      [await start(ours, single), await start(ours, single)],
      [await start(theirs, usual), await start(theirs, usual)]
    ]
    /** The speed of the first `count` contenders together. */
    const speedOf = (/** @type {Contender[]} */ pair, /** @type {number} */ count) => async () => {
      const story = 'Write a long story. Once upon a time,'
      const replies = pair.slice(0, count).map((each) => each.generate(story, tokens))
      return (await Promise.all(replies)).reduce((sum, { generation }) => sum + generation, 0)
    }
    const measure = async (/** @type {string} */ work, /** @type {number} */ count) => {
      const speeds = [defaults, singles, peers].map((pair) => speedOf(pair, count))
      const [own = [], alone = [], peer = []] = await interleave(ROUNDS, ...speeds)
      compare(`${name}, ${work}, beside one thread`, [own, alone], '0.9 or more')
      compare(`${name}, ${work}, beside node-llama-cpp`, [own, peer], '2')
    }
    for (const [work, programs] of Object.entries(LOADS)) {
      await beside(programs, () => measure(work, 1))
    }
    await measure('two models at once', 2)
    for (const each of [defaults, singles, peers].flat()) each.stop()
  }
}
