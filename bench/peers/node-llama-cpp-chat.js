// Answers each request in a new chat, with node-llama-cpp's defaults but for threads and context.
const http = require('node:http')
const { json } = require('node:stream/consumers')

async function serve() {
  const { file, threads, context } = JSON.parse(String(process.argv[2]))
  // @ts-expect-error It is installed where this file is copied to.
  const { LlamaChatSession, getLlama } = await import('node-llama-cpp')
  const llama = await getLlama({ gpu: false, build: 'never', maxThreads: threads })
  const model = await llama.loadModel({ modelPath: file })
  const contextSequence = (
    await model.createContext({ contextSize: context, threads })
  ).getSequence()
  const server = http.createServer(async (request, response) => {
    const { question, maxTokens, thoughtTokens } = Object(await json(request))
    const session = new LlamaChatSession({ contextSequence })
    const text = await session.prompt(question, { maxTokens, budgets: { thoughtTokens } })
    response.end(JSON.stringify({ text }))
  })
  server.listen(0, '127.0.0.1', () => console.log(Object(server.address()).port))
}

void serve()
