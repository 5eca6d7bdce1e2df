// An assistant with two tools and a typed answer, which remembers the chat when it starts again.
//   node examples/assistant.mjs MODEL.gguf "What should I wear in Oslo today?"
import Llm, { tool } from 'thinkcap'
import { z } from 'zod'

const [file, content] = process.argv.slice(2)
const weather = tool({
  name: 'weather',
  description: 'The weather in a city now',
  parameters: z.object({ city: z.string() }),
  execute: ({ city }) => ({ city, celsius: -3, sky: 'snow' }) // In place of a real service.
})
const clock = tool({ name: 'clock', description: 'The date and time', execute: () => new Date() })
const json_schema = z.object({ answer: z.string() })
const system = { role: 'system', content: 'Use the tools, then reply in JSON: {"answer": "…"}' }

const model = new Llm({ files: { model: file }, config: { promptCacheDir: 'assistant.cache' } })
await model.load()
const options = {
  cacheKey: 'assistant.chat',
  saveCacheToDisk: true,
  generationParams: { json_schema }
}
const response = await model.act([weather, clock, system, { role: 'user', content }], options)
console.log((await response.result()).object?.answer)
