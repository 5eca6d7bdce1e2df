// The cases of bench/caches.js on node-llama-cpp, with its defaults. It prints their
// times in milliseconds. Its prompts are slow to read, so those cases have a single round.
const { file, threads, chat, preamble } = JSON.parse(String(process.argv[2]))

async function measure() {
  // @ts-expect-error It is installed where this file is copied to.
  const { LlamaChatSession, LlamaCompletion, getLlama } = await import('node-llama-cpp')
  const llama = await getLlama({ gpu: false, build: 'never', maxThreads: threads })
  const model = await llama.loadModel({ modelPath: file })
  const context = await model.createContext({ contextSize: 4096, threads })
  const contextSequence = context.getSequence()
  /** @type {(session: any, text: string) => Promise<number>} */
  const firstToken = async (session, text) => {
    const start = performance.now()
    await session.prompt(text, { maxTokens: 1 })
    return performance.now() - start
  }
  const sessionOf = (systemPrompt = '') => new LlamaChatSession({ contextSequence, systemPrompt })

  const coldStart = await firstToken(sessionOf(preamble), 'What did I note on day 3?')
  const session = sessionOf()
  await firstToken(session, chat)
  const turn = await firstToken(session, 'Tell me more.')
  await firstToken(sessionOf(), 'Give a title to a chat about short notes.')
  const afterTitle = await firstToken(session, 'Tell me more.')
  await context.dispose()

  const shared = await model.createContext({ contextSize: 512, sequences: 8, threads })
  const completions = Array.from(
    { length: 8 },
    () => new LlamaCompletion({ contextSequence: shared.getSequence() })
  )
  const step = async (/** @type {number[]} */ slots) => {
    const times = /** @type {number[]} */ ([])
    const onToken = () => times.push(performance.now())
    const story = 'Write a long story. Once upon a time,'
    await Promise.all(
      slots.map((slot) => completions[slot].generateCompletion(story, { maxTokens: 24, onToken }))
    )
    return (4 * (Number(times.at(-1)) - Number(times[3]))) / (times.length - 4)
  }
  const [scattered, adjacent] = [/** @type {number[]} */ ([]), /** @type {number[]} */ ([])]
  for (let round = 0; round < 3; round++) {
    scattered.push(await step([1, 3, 5, 7]))
    adjacent.push(await step([0, 1, 2, 3]))
  }
  console.log(JSON.stringify({ coldStart, turn, afterTitle, scattered, adjacent }))
}

measure().then(() => process.exit())
