// Eight clients of `thinkcap serve`, beside the same runs made directly, and beside llama-server.
const { availableParallelism } = require('node:os')
const { compare, interleave, table, timed } = require('./lib/figures')
const { endless, generate, load } = require('./lib/models')
const { ourServer } = require('./lib/server')
const { llamaServer } = require('./lib/upstream')

const [CLIENTS, TOKENS] = [8, 48]

/**
 * @param {string} file
 * @param {number} threads
 */
async function withThreads(file, threads) {
  table(`Eight streaming clients on ${threads} of the cores, in tokens per second`)
  const model = await load(file, { parallel: CLIENTS, ctx_size: 8192, threads })
  const ours = await ourServer([
    '-m',
    file,
    ...`--parallel ${CLIENTS} --set ctx_size=${8192 / CLIENTS} --set speculative=off --set threads=${threads}`.split(
      ' '
    )
  ])
  const theirs = await llamaServer([
    '-m',
    file,
    ...`-np ${CLIENTS} -c 8192 -t ${threads}`.split(' ')
  ])
  const logit_bias = await endless(model)

  /** @param {(messages: { role: string, content: string }[]) => Promise<unknown>} chat */
  const speedOf = (chat) => async (/** @type {number} */ round) => {
    const prompts = Array.from({ length: CLIENTS }, (_, client) => [
      { role: 'user', content: `Essay ${round} on topic ${client}.` }
    ])
    return (CLIENTS * TOKENS * 1000) / (await timed(() => Promise.all(prompts.map(chat))))
  }
  const [served = [], direct = [], upstream = []] = await interleave(
    11,
    speedOf((messages) => ours.chat({ messages, max_tokens: TOKENS, logit_bias })),
    speedOf((messages) => generate(model, messages, { predict: TOKENS, logit_bias })),
    speedOf((messages) => theirs.chat({ messages, max_tokens: TOKENS, logit_bias }))
  )
  compare('Beside direct runs', [served, direct], '0.95 or more')
  compare('Beside llama-server', [served, upstream], 'Above 1')

  const messages = [{ role: 'user', content: 'The capital of France is' }]
  const request = { messages, max_tokens: 1, temperature: 0, logprobs: true, top_logprobs: 3 }
  for (const [name, each] of Object.entries({ thinkcap: ours, 'llama-server': theirs })) {
    const { top_logprobs: top } = Object(await each.post('chat/completions', request)).choices[0]
      .logprobs.content[0]
    const shown = top.map(
      (/** @type {import('..').Logprob} */ { token, logprob }) =>
        `${JSON.stringify(token)} ${logprob.toFixed(3)}`
    )
    console.log(`\nLog probabilities from ${name}: ${shown.join(', ')}`)
    each.stop()
  }
  await model.unload()
}

/**
 * The clients run on this machine too, so the second table leaves them a core.
 * @param {string} file
 */
module.exports = async function server(file) {
  const cores = availableParallelism()
  for (const threads of new Set([cores, Math.max(1, cores - 1)])) await withThreads(file, threads)
}
