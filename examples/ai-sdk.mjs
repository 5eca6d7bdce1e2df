// Streams an answer through Vercel's AI SDK, which needs Node 22.
//
//   node examples/ai-sdk.mjs hf:Qwen/Qwen3-0.6B-GGUF:Q8_0
import { streamText } from 'ai'
import Llm from 'thinkcap'
import { thinkcap } from 'thinkcap/ai-sdk'

const llm = new Llm({ files: { model: process.argv[2] } })
const result = streamText({ model: thinkcap(llm), prompt: 'Is 391 prime?', reasoning: 'low' })

for await (const text of result.textStream) process.stdout.write(text)
const { outputTokenDetails } = await result.usage
console.log(`\n(after ${outputTokenDetails.reasoningTokens} tokens of reasoning)`)
await llm.unload()
