// npm run bench:gpu [-- FILE]: speeds on this machine's GPU. It needs a build with that backend.
const { SetupError, main } = require('../scripts/lib/shell')
const { interleave, row, summary, timed } = require('./lib/figures')
const { BARE, endless, filler, generate, load } = require('./lib/models')
const { ensureShape } = require('./lib/shapes')

const ROUNDS = 7
const TOKENS = 128
const RUNS = 12

/**
 * Prints a row. A first round is left out, as the driver compiles shaders in it.
 * @param {string} work
 * @param {(round: number) => Promise<number>} measure
 */
async function report(work, measure) {
  await measure(ROUNDS)
  const [speeds = []] = await interleave(ROUNDS, measure)
  row(work, summary(speeds))
}

main(async () => {
  const file = process.argv[2] ?? ensureShape('smollm3-3b')
  const model = await load(file, { ...BARE, device: 'gpu' })
  if (model.info?.backend === 'cpu') throw new SetupError('This build has found no GPU.')
  console.log(`${model.info?.backend} on ${model.info?.gpus.join(', ')}\n`)
  const params = { predict: TOKENS + 1, logit_bias: await endless(model) }
  const speed = async (/** @type {string} */ prompt, more = {}, on = model) =>
    (await generate(on, prompt, { ...params, ...more })).stats.TPS

  const first = await timed(() => generate(model, 'Once', { predict: 1 }))
  row('Work', 'Tokens per second')
  row('---', '---')
  await report('Generation', () => speed('Once'))
  await report('Generation, greedy', () => speed('Once', { temp: 0 }))
  const long = await filler(model, 2048, 'A')
  await report('Generation, 2,048 deep', () => speed(long))
  await report('Prefill of 512', async (round) => {
    const { stats } = await generate(model, await filler(model, 512, round), { predict: 1 })
    return stats.ppTPS
  })
  await model.unload()

  const batching = await load(file, {
    ...BARE,
    device: 'gpu',
    parallel: RUNS,
    ctx_size: RUNS * 512
  })
  await report(`${RUNS} runs at once`, async () => {
    const speeds = await Promise.all(
      Array.from({ length: RUNS }, () => speed('Once', {}, batching))
    )
    return speeds.reduce((a, b) => a + b)
  })
  await batching.unload()
  console.log(`\nThe first token after loading took ${first.toFixed(0)} ms.`)
})
