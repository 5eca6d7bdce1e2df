// The code and the links in the docs.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { pathToFileURL } = require('node:url')
const { readArguments } = require('../../dist/lib/cli/arguments')
const { scripts } = require('../../package.json')
const { binOf } = require('../../scripts/lib/shell')
const { SEEING_WORDS, randomProjector } = require('../fixtures/attachments')
const { chain, randomModel, scriptedModel, writeModel } = require('../fixtures/models')
const { png } = require('../fixtures/pictures')
const { EOS } = require('../fixtures/vocabulary')
const { EMBEDDERS, ROOT, needsEmbedders, vendoredTemplate } = require('../helpers')
const { startHub } = require('../helpers/hub')
const { CHATS } = require('../helpers/training')
const { exec } = require('../helpers/processes')

const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8')
const PAGES = ['.', 'docs'].flatMap((folder) =>
  fs
    .readdirSync(path.join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => path.join(folder, name))
)

function blocksOf(language) {
  const pattern = new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm')
  return PAGES.flatMap((page) =>
    [...read(page).matchAll(pattern)].map(([, code]) => ({ page, code }))
  )
}

/** Writes each block to a file inside the package, so that it finds the package by name. */
function javaScriptFiles() {
  const folder = path.join(ROOT, 'build', 'docs-code')
  fs.rmSync(folder, { recursive: true, force: true })
  fs.mkdirSync(folder, { recursive: true })
  return blocksOf('js').map(({ page, code }, index) => {
    const file = path.join(folder, `${path.basename(page, '.md')}-${index}.mjs`)
    fs.writeFileSync(file, code)
    return file
  })
}

/** A folder with the files that the blocks name. The chat model answers, and can call `weather`. */
async function folderOfNamedFiles(t) {
  const folder = await t.tmp()
  const at = (name) => path.join(folder, name)
  const call = '\n{"name": "weather", "arguments": {"city": "Oslo"}}\n'
  const script = {
    '\n': ['Sunny.', '<tool_call>'],
    ...chain('<tool_call>', call, '</tool_call>', EOS)
  }
  const metadata = { 'tokenizer.chat_template': ['string', vendoredTemplate('Qwen-Qwen3-0.6B')] }
  writeModel(at('Qwen3-0.6B-Q8_0.gguf'), scriptedModel(script, { metadata }))
  writeModel(at('model.gguf'), randomModel('llama', { words: SEEING_WORDS }))
  writeModel(at('mmproj-model.gguf'), randomProjector('idefics3'))
  fs.writeFileSync(
    at('photo.jpg'),
    png(48, 32, (x, y) => [x, y, 0])
  )
  fs.writeFileSync(at('chats.jsonl'), Array(5).fill(CHATS).flat().join('\n'))
  if (EMBEDDERS) fs.symlinkSync(EMBEDDERS.embedder, at('all-MiniLM-L6-v2.gguf'))
  return folder
}

// One would take a fixed port, and the other needs Node 22. test/ai-sdk runs the like of both.
const CANNOT_RUN = /\.listen\(8080|from 'ai'/

test('every block of JavaScript that can run does', {
  ...needsEmbedders,
  timeout: 300_000
}, async (t) => {
  const cwd = await folderOfNamedFiles(t)
  const name = 'Qwen3-0.6B-Q8_0.gguf'
  const { env } = await startHub(t, { [name]: fs.readFileSync(path.join(cwd, name)) })
  const names = pathToFileURL(path.join(ROOT, 'test/fixtures/consumers/docs-names.mjs')).href
  for (const file of javaScriptFiles()) {
    if (CANNOT_RUN.test(fs.readFileSync(file, 'utf8'))) continue
    const { stderr, code } = await exec([process.execPath, '--import', names, file], { cwd, env })
    t.alike([stderr, code], ['', 0], path.basename(file))
  }
})

test('every block of JavaScript passes the type checker', { timeout: 120_000 }, async (t) => {
  const files = javaScriptFiles()
  t.ok(files.length > 20)
  const flags =
    '--ignoreConfig --noEmit --strict --skipLibCheck --checkJs --module nodenext --target esnext --lib esnext --types node'
  const names = path.join(ROOT, 'test/fixtures/consumers/docs-names.d.ts')
  const { stdout, code } = await exec([
    process.execPath,
    binOf('typescript', 'tsc'),
    ...flags.split(' '),
    names,
    ...files
  ])
  t.alike([stdout, code], ['', 0])
})

test('every block of JSON parses, and every command is one that exists', (t) => {
  for (const { page, code } of blocksOf('json')) t.execution(() => JSON.parse(code), page)
  const lines = blocksOf('sh').flatMap(({ code }) => code.replace(/#.*|\\\n/g, '').split('\n'))
  for (const line of lines) {
    const words = line.match(/"[^"]*"|\S+/g) ?? []
    if (words.includes('thinkcap'))
      t.execution(() => readArguments(words.slice(words.indexOf('thinkcap') + 1)), line)
    const script = /\bnpm (?:run )?([\w:]+)/.exec(line)?.[1]
    if (script) t.ok(script in scripts, line)
  }
})

test('every link leads to a file, and to a heading in it', (t) => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-')
  const isThere = (page, file, anchor) => {
    const target = file ? path.join(path.dirname(page), file) : page
    if (!fs.existsSync(path.join(ROOT, target))) return false
    return (
      !anchor ||
      [...read(target).matchAll(/^#+ (.*)/gm)].some(([, text]) => anchorOf(text) === anchor)
    )
  }
  for (const page of PAGES) {
    const prose = read(page).replace(/^```.*?^```/gms, '')
    const links = [...prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
    t.alike(
      links.filter(([, file, anchor]) => !isThere(page, file, anchor)).map(([link]) => link),
      [],
      page
    )
  }
})
