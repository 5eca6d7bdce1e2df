// Beside the other packages, each with its own defaults but for threads and context.
const { ensureReasoner } = require('../scripts/models/catalog')
const { compare, interleave, table } = require('./lib/figures')
const { filler, load } = require('./lib/models')
const { contenders, start } = require('./lib/peers')

module.exports = async function peers() {
  const commands = Object.entries(contenders())
  table('Beside other packages')
  const file = await ensureReasoner('smollm3', 'Q4_K_M')
  const model = await load(file, { ctx_size: 64 })
  const settings = { file, threads: model.info?.threads ?? 1, context: 4096 }
  const prompts = await Promise.all([1, 2, 3].map((salt) => filler(model, 256, salt)))
  await model.unload()

  const loadTimes = await interleave(
    3,
    ...commands.map(([, command]) => async () => {
      const peer = await start(command, settings)
      peer.stop()
      return peer.loadTime
    })
  )
  const running = []
  for (const [, command] of commands) running.push(await start(command, settings))
  const story = (/** @type {number} */ round) => `${round}. Write a long story. Once upon a time,`
  const generation = await interleave(
    7,
    ...running.map((peer) => async (/** @type {number} */ round) => {
      return (await peer.generate(story(round), 17)).generation
    })
  )
  const prefill = await interleave(
    prompts.length,
    ...running.map((peer) => async (/** @type {number} */ round) => {
      return (await peer.generate(`${round}. ${prompts[round]}`, 1)).prefill
    })
  )
  const memory = running.map((peer) => [peer.peakMemory()])
  for (const peer of running) peer.stop()

  /** @type {[string, number[][], string][]} */
  const works = [
    ['generation, tokens/s', generation, 'above 1'],
    ['prefill, tokens/s', prefill, '1 or more'],
    ['load, ms', loadTimes, '1 or less'],
    ['peak memory, MB', memory, '1 or less']
  ]
  // Each peer is compared with thinkcap on its own runtime, which comes just before it.
  for (const peer of [1, 3]) {
    for (const [work, rounds, target] of works) {
      compare(
        `SmolLM3 Q4_K_M, ${work}, beside ${commands[peer]?.[0]}`,
        rounds.slice(peer - 1),
        target
      )
    }
  }
}
