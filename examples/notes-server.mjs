// An MCP server for a folder of notes, one text file each. notes-assistant.mjs starts it.
import fs from 'node:fs'
import path from 'node:path'
import { McpServer } from '@modelcontextprotocol/server'
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio'
import { z } from 'zod'

// A title becomes a file's name, so it may have nothing that leads out of the folder.
const title = z.string().regex(/^[\w -]{1,60}$/)
const fileOf = (/** @type {string} */ name) => path.join(process.argv[2] ?? '.', `${name}.txt`)
const saying = (/** @type {string} */ text) => ({
  content: [{ type: /** @type {const} */ ('text'), text }]
})

const server = new McpServer({ name: 'notes', version: '1.0.0' })
server.registerTool(
  'add_note',
  { description: 'Save a new note', inputSchema: z.object({ title, text: z.string() }) },
  (note) => {
    fs.appendFileSync(fileOf(note.title), `${note.text}\n`)
    return saying(`Saved the note "${note.title}".`)
  }
)
server.registerTool(
  'delete_note',
  { description: 'Delete a note by its exact title', inputSchema: z.object({ title }) },
  (note) => {
    if (!fs.existsSync(fileOf(note.title)))
      throw new Error(`No note has the title "${note.title}".`)
    fs.rmSync(fileOf(note.title))
    return saying(`Deleted the note "${note.title}".`)
  }
)
await server.connect(new StdioServerTransport())
