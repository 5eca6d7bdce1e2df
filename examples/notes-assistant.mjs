// An assistant for a folder of notes. It searches by embeddings, changes notes through an MCP server,
// asks before it deletes one, remembers the chat, and starts warm.
//   node examples/notes-assistant.mjs MODEL.gguf EMBEDDER.gguf FOLDER
import fs from 'node:fs'
import readline from 'node:readline'
import { fileURLToPath } from 'node:url'
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import Llm, { Embedder, tool } from 'thinkcap'
import { mcpTools } from 'thinkcap/mcp'
import { z } from 'zod'

const [modelFile, embedderFile, folder] = process.argv.slice(2)
const system_prompt = "The user's appointments, lists and facts are in their notes. Reply briefly."
const config = { system_prompt, promptCacheDir: `${folder}/.cache`, n_discarded: 256 }
const model = new Llm({ files: { model: modelFile }, config })
const embedder = new Embedder({ files: { model: embedderFile } })
const client = new Client({ name: 'notes-assistant', version: '1.0.0' })
const args = [fileURLToPath(new URL('notes-server.mjs', import.meta.url)), folder]
const transport = new StdioClientTransport({ command: process.execPath, args })
await Promise.all([model.load(), embedder.load(), client.connect(transport)])

const search = tool({
  name: 'search_notes',
  description: "Search the user's notes",
  parameters: z.object({ query: z.string() }),
  async execute({ query }) {
    const files = fs.readdirSync(folder).filter((name) => name.endsWith('.txt'))
    const notes = files.map((name) => ({ title: name.slice(0, -4), text: read(name) }))
    const texts = notes.map(({ title, text }) => `${title}: ${text}`)
    const ranked = await embedder.rank(query, texts, { truncate: true })
    return ranked.slice(0, 3).map(({ index }) => notes[index])
  }
})
const read = (/** @type {string} */ name) => fs.readFileSync(`${folder}/${name}`, 'utf8').trim()
const tools = [search, ...(await mcpTools(client, { allow: ['add_note'] }))]

const lines = readline.createInterface(process.stdin)[Symbol.asyncIterator]()
async function ask(/** @type {string} */ question) {
  process.stdout.write(question)
  return (await lines.next()).value
}

for (let content = await ask('> '); content !== undefined; content = await ask('\n> ')) {
  const response = await model.act([...tools, { role: 'user', content }], {
    cacheKey: `${folder}/.chat`,
    saveCacheToDisk: true,
    generationParams: { reasoning_budget: 'auto' },
    approve: async (call) => (await ask(`Run ${call.name} ${call.argumentsText}? [y/N] `)) === 'y'
  })
  for await (const event of response.events()) {
    if (event.type === 'text') process.stdout.write(event.text)
    if (event.type === 'tool-result') console.log(`[${event.name}: ${event.content}]`)
  }
}
await client.close()
