// Parallel runs, long chats, cancelling and resuming, on the small model beside llama-server.
const path = require('node:path')
const { setTimeout: sleep } = require('node:timers/promises')
const { temporaryFolder } = require('../scripts/lib/folders')
const { compare, interleave, row, summary, table, timed } = require('./lib/figures')
const { endless, filler, generate, load } = require('./lib/models')
const { llamaServer } = require('./lib/upstream')

const TOPICS = ['rivers', 'bread', 'chess', 'owls']

/** @param {string} file */
async function besideServer(file) {
  const model = await load(file, { parallel: 4, ctx_size: 8192 })
  const server = await llamaServer([
    '-m',
    file,
    '-np',
    '4',
    '-c',
    '8192',
    '-t',
    `${model.info?.threads}`
  ])
  const logit_bias = await endless(model)
  /** @typedef {(messages: { role: string, content: string }[], tokens: number) => Promise<{ firstToken: number }>} Chat */
  /** @type {Chat} */
  const ours = async (messages, predict) => {
    const start = performance.now()
    let firstToken = 0
    const response = await model.run(messages, { generationParams: { predict, logit_bias } })
    response.onUpdate(() => {
      firstToken ||= performance.now() - start
    })
    await response.result()
    return { firstToken }
  }
  /** @type {Chat} */
  const theirs = (messages, max_tokens) => server.chat({ messages, max_tokens, logit_bias })

  /** @param {Chat} chat */
  const throughput = (chat) => async (/** @type {number} */ round) => {
    const prompts = TOPICS.map((topic) => [
      { role: 'user', content: `Essay ${round} on ${topic}.` }
    ])
    return (4 * 48 * 1000) / (await timed(() => Promise.all(prompts.map((each) => chat(each, 48)))))
  }
  compare(
    'Four parallel requests, tokens/s, beside llama-server',
    await interleave(7, throughput(ours), throughput(theirs)),
    '1.0 or more'
  )

  // Each round asks another tenth question after the same nine turns, which are in memory.
  const history = Array.from({ length: 9 }, (_, turn) => [
    { role: 'user', content: `Tell me fact ${turn} about ${TOPICS[turn % 4]}.` },
    {
      role: 'assistant',
      content: `Here is fact ${turn}: people have written a great deal about ${TOPICS[turn % 4]}, and much of it is true.`
    }
  ]).flat()
  /** @param {Chat} chat */
  const tenthTurn = (chat) => async (/** @type {number} */ round) => {
    await chat(history.slice(0, -1), 1)
    return (await chat([...history, { role: 'user', content: `${round}: sum it all up.` }], 1))
      .firstToken
  }
  compare(
    'First token on turn 10, ms, beside llama-server',
    await interleave(15, tenthTurn(ours), tenthTurn(theirs)),
    '1.0 or less'
  )

  /** @param {Chat} chat */
  const prefill = (chat) => async (/** @type {number} */ round) => {
    const content = await filler(model, 1000, round)
    return (1000 * 1000) / (await chat([{ role: 'user', content }], 1)).firstToken
  }
  compare(
    'Prefill that can be cancelled, tokens/s, beside llama-server',
    await interleave(3, prefill(ours), prefill(theirs)),
    '0.95 or more'
  )
  server.stop()
  await model.unload()
}

/**
 * Each side's first round evaluates the four prompts, and the later ones find them in memory.
 * @param {string} file
 */
async function deepBesideServer(file) {
  const model = await load(file, { parallel: 4, ctx_size: 5120 })
  const flags = `-np 4 -c 5120 -t ${model.info?.threads}`.split(' ')
  const server = await llamaServer(['-m', file, ...flags])
  const logit_bias = await endless(model)
  const texts = await Promise.all(TOPICS.map((topic) => filler(model, 1024, topic)))
  /** @type {((content: string) => Promise<unknown>)[]} */
  const chats = [
    (content) => generate(model, content, { predict: 32, logit_bias }),
    (content) => server.chat({ messages: [{ role: 'user', content }], max_tokens: 32, logit_bias })
  ]
  const rounds = await interleave(
    8,
    ...chats.map(
      (chat) => async () => (4 * 32_000) / (await timed(() => Promise.all(texts.map(chat))))
    )
  )
  const work = 'Four parallel requests 1,024 deep, tokens/s, beside llama-server'
  compare(
    work,
    rounds.map((values) => values.slice(1)),
    '1.3 or more'
  )
  server.stop()
  await model.unload()
}

/** @param {string} file */
async function cancelling(file) {
  const model = await load(file)
  const delays = []
  for (let round = 0; round < 7; round++) {
    const response = await model.run(await filler(model, 2500, round))
    await sleep(300 + 170 * round)
    delays.push(await timed(() => response.cancel()))
  }
  row(
    'Cancel during a 2,500-token prefill, ms',
    summary(delays),
    '',
    `worst ${Math.max(...delays).toFixed(0)}`,
    'at most 250'
  )
  await model.unload()
}

/** @param {string} file */
async function resuming(file) {
  const folder = temporaryFolder()
  const cacheKey = path.join(folder, 'chat')
  const model = await load(file)
  const prompt = await filler(model, 2000, 'A')
  const evaluating = (
    await generate(model, prompt, { predict: 1 }, { cacheKey, saveCacheToDisk: true })
  ).stats.TTFT
  const times = []
  for (let round = 0; round < 5; round++) {
    await model.unload()
    await model.load()
    times.push((await generate(model, 'Go on.', { predict: 1 }, { cacheKey })).stats.TTFT)
  }
  const faster = `${summary(times.map((time) => evaluating / time))} times faster`
  row(
    'Resuming 2,000 tokens, ms, beside evaluating them',
    summary(times),
    evaluating.toFixed(0),
    faster,
    '20 or more'
  )
  await model.unload()
}

/** @param {string} smallModel */
module.exports = async function serving(smallModel) {
  table('Many requests and long conversations')
  await besideServer(smallModel)
  await deepBesideServer(smallModel)
  await cancelling(smallModel)
  await resuming(smallModel)
}
