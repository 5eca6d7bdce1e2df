// Times the same run on two models, such as one with speculation and one without.

const CHUNKS_IN_A_TURN = 8

/**
 * A run that goes on only while it has the turn.
 * @param {import('../..')} model
 * @param {import('../..').Prompt} prompt
 * @param {import('../..').GenerationParams} generationParams
 * @param {number} length In chunks. A cancel ends it there, as `predict` would close a thought.
 */
async function startRunner(model, prompt, generationParams, length) {
  const response = await model.run(prompt, { generationParams })
  const stream = response[Symbol.asyncIterator]()
  await stream.next()
  await model.suspend()
  const runner = { response, text: '', chunks: 0, seconds: 0, isDone: false, takeTurn }
  async function takeTurn() {
    const start = performance.now()
    await model.resume()
    for (let i = 0; i < CHUNKS_IN_A_TURN && !runner.isDone; i++) {
      const { value = '', done } = await stream.next()
      runner.text += value
      runner.isDone = Boolean(done) || ++runner.chunks >= length
    }
    await (runner.isDone ? response.cancel() : model.suspend())
    runner.seconds += (performance.now() - start) / 1000
  }
  return runner
}

/**
 * Tokens per second on each model. They take turns of a few tokens, as the machine's speed drifts.
 * @param {import('../..')[]} models
 * @param {import('../..').Prompt} prompt
 * @param {import('../..').GenerationParams} params
 * @param {number} length
 */
async function race(models, prompt, params, length) {
  const runners = []
  for (const model of models) runners.push(await startRunner(model, prompt, params, length))
  while (runners.some(({ isDone }) => !isDone)) {
    for (const runner of runners) if (!runner.isDone) await runner.takeTurn()
  }
  if (runners[0]?.text !== runners[1]?.text)
    console.log(`The texts differ for: ${JSON.stringify(prompt)}`)
  const speeds = runners.map(
    async ({ response, seconds }) => (await response.result()).stats.generatedTokens / seconds
  )
  return Promise.all(speeds)
}

module.exports = { race }
