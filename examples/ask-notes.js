// Answers a question from a folder of .md and .txt notes. Node only.
//
//   node examples/ask-notes.js EMBEDDER.gguf MODEL.gguf FOLDER "When is the dentist?"
const fs = require('node:fs')
const path = require('node:path')
const { Embedder, Llm } = require('thinkcap')

/**
 * Each paragraph of each note, with the name of its file.
 * @param {string} folder
 */
function paragraphsIn(folder) {
  const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' })
  return names
    .filter((name) => /\.(md|txt)$/i.test(name))
    .flatMap((name) =>
      fs
        .readFileSync(path.join(folder, name), 'utf8')
        .split(/\n\s*\n/)
        .filter((paragraph) => paragraph.trim() !== '')
        .map((paragraph) => `[${name}] ${paragraph.trim()}`)
    )
}

async function main() {
  const [embedderFile, modelFile, folder, question] = process.argv.slice(2)
  if (!embedderFile || !modelFile || !folder || !question) {
    throw new Error('Usage: ask-notes.js EMBEDDER MODEL FOLDER QUESTION')
  }
  const embedder = new Embedder({ files: { model: embedderFile } })
  const model = new Llm({ files: { model: modelFile } })
  await Promise.all([embedder.load(), model.load()])

  // An app with many notes would keep the vectors of `embed`, and compare the question's with them.
  const paragraphs = paragraphsIn(folder)
  const ranked = await embedder.rank(question, paragraphs, { truncate: true })
  const notes = ranked.slice(0, 4).map(({ index }) => paragraphs[index])

  const prompt = [
    { role: 'system', content: 'Answer briefly from the notes, and name the file that you used.' },
    { role: 'user', content: `${notes.join('\n\n')}\n\nQuestion: ${question}` }
  ]
  const response = await model.run(prompt, { generationParams: { reasoning_budget: 0 } })
  console.log((await response.result()).text)
}

main().catch((error) => {
  console.error(error.message)
  process.exitCode = 1
})
