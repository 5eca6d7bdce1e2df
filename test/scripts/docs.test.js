// The code and the links in the docs. guide.test.js runs the guide's whole programs.
const test = require('brittle')
const { execSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { pathToFileURL } = require('node:url')
const { readArguments } = require('../../dist/lib/cli/arguments')
const phoneApp = require('../../examples/react-native/package.json')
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
const { PAGES, blocksOf, read } = require('./docs-pages')

const PROGRAMS = blocksOf('js').filter(({ file }) => file)
const FRAGMENTS = blocksOf('js').filter(({ file }) => !file)

/** Writes each block to a file inside the package, so that it finds the package by name. */
function filesOf(t, blocks) {
  fs.mkdirSync(path.join(ROOT, 'build'), { recursive: true })
  const folder = fs.mkdtempSync(path.join(ROOT, 'build', 'docs-code-'))
  t.teardown(() => fs.rmSync(folder, { recursive: true }))
  return blocks.map(({ page, code }, index) => {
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
  for (const name of ['Qwen3-0.6B-Q8_0.gguf', 'SmolLM3-3B-Q4_0.gguf'])
    writeModel(at(name), scriptedModel(script, { metadata }))
  writeModel(at('model.gguf'), randomModel('llama', { words: SEEING_WORDS }))
  writeModel(at('mmproj-model.gguf'), randomProjector('idefics3'))
  fs.writeFileSync(
    at('photo.jpg'),
    png(48, 32, (x, y) => [x, y, 0])
  )
  fs.writeFileSync(at('chats.jsonl'), Array(5).fill(CHATS).flat().join('\n'))
  for (const name of ['all-MiniLM-L6-v2.gguf', 'all-MiniLM-L6-v2-F32.gguf'])
    fs.symlinkSync(EMBEDDERS.embedder, at(name))
  return folder
}

// One would take a fixed port, and the other needs Node 22. test/ai-sdk runs the like of both.
const CANNOT_RUN = /\.listen\(8080|from 'ai'/

test('every fragment of JavaScript that can run does', {
  ...needsEmbedders,
  timeout: 300_000
}, async (t) => {
  const cwd = await folderOfNamedFiles(t)
  const name = 'Qwen3-0.6B-Q8_0.gguf'
  const { env } = await startHub(t, { [name]: fs.readFileSync(path.join(cwd, name)) })
  const names = pathToFileURL(path.join(ROOT, 'test/fixtures/consumers/docs-names.mjs')).href
  for (const file of filesOf(t, FRAGMENTS)) {
    if (CANNOT_RUN.test(fs.readFileSync(file, 'utf8'))) continue
    const { stderr, code } = await exec([process.execPath, '--import', names, file], { cwd, env })
    t.alike([stderr, code], ['', 0], path.basename(file))
  }
})

async function typeErrorsIn(files) {
  const flags =
    '--ignoreConfig --noEmit --strict --skipLibCheck --checkJs --module nodenext --target esnext --lib esnext --types node'
  const tsc = [process.execPath, binOf('typescript', 'tsc'), ...flags.split(' ')]
  const { stdout, code } = await exec([...tsc, ...files])
  return [stdout, code]
}

test('every block of JavaScript passes the type checker', { timeout: 120_000 }, async (t) => {
  t.ok(FRAGMENTS.length > 20 && PROGRAMS.length > 5)
  const names = path.join(ROOT, 'test/fixtures/consumers/docs-names.d.ts')
  t.alike(await typeErrorsIn([names, ...filesOf(t, FRAGMENTS)]), ['', 0], 'fragments')
  t.alike(await typeErrorsIn(filesOf(t, PROGRAMS)), ['', 0], 'whole programs, with no free names')
})

test('every block of JSON parses, and every command is one that exists', (t) => {
  for (const { page, code } of blocksOf('json')) t.execution(() => JSON.parse(code), page)
  const lines = blocksOf('sh').flatMap(({ code }) => code.replace(/#.*|\\\n/g, '').split('\n'))
  for (const line of lines) {
    const words = line.match(/"[^"]*"|\S+/g) ?? []
    if (words.includes('thinkcap'))
      t.execution(() => readArguments(words.slice(words.indexOf('thinkcap') + 1)), line)
    const [, run, name] = /\bnpm (run )?([\w:]+)/.exec(line) ?? []
    if (run || (name && !['init', 'install', 'pack'].includes(name)))
      t.ok(name in scripts || name in phoneApp.scripts, line)
  }
})

const proseOf = (page) => read(page).replace(/^ *```.*?^ *```/gms, '')

/** The ids that GitHub gives the headings, where repeats get -1, -2 and so on; and explicit ids. */
function anchorsIn(prose) {
  const anchors = new Set()
  for (const [, heading] of prose.matchAll(/^#+ (.*)/gm)) {
    const slug = heading
      .replace(/\]\([^)]*\)|<\/?a\b[^>]*>/g, '')
      .trim()
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-')
    let anchor = slug
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`
    anchors.add(anchor)
  }
  return [...anchors, ...[...prose.matchAll(/<a id="([^"]+)"/g)].map(([, id]) => id)]
}

/** The links of a page that stay in the repository. A `target` is a path from the root. */
function linksOf(page) {
  const links = proseOf(page).matchAll(/\]\((?!https?:|mailto:)([^)#]*)#?([^)]*)\)/g)
  return [...links].map(([link, file, anchor]) => {
    const target = file ? path.posix.join(page, '..', file).replace(/\/$/, '') : page
    return { link, target, anchor }
  })
}

test("anchors follow GitHub's rule", (t) => {
  const prose =
    '# run()\n## Run\n### `run`\n## [Llm](llm.md)\'s NOT\\_LOADED\n| <a id="temp"></a> |'
  t.alike(anchorsIn(prose), ['run', 'run-1', 'run-2', 'llms-not_loaded', 'temp'])
})

test('every link leads to a file, and to a heading in it', (t) => {
  const anchors = new Map(PAGES.map((page) => [page, anchorsIn(proseOf(page))]))
  const isThere = ({ target, anchor }) =>
    anchor ? anchors.get(target)?.includes(anchor) : fs.existsSync(path.join(ROOT, target))
  for (const page of PAGES) {
    const broken = linksOf(page).filter((link) => !isThere(link))
    t.alike(
      broken.map(({ link }) => link),
      [],
      page
    )
  }
})

test('no shipped page links to a file that is not shipped', { timeout: 120_000 }, (t) => {
  const listing = execSync('npm pack --dry-run --json --ignore-scripts', {
    cwd: ROOT,
    stdio: 'pipe'
  })
  const shipped = JSON.parse(listing)[0].files.map((file) => file.path)
  const isShipped = ({ target }) => shipped.some((file) => `${file}/`.startsWith(`${target}/`))
  t.ok(shipped.includes('docs/guides/tools.md'))
  for (const page of shipped.filter((file) => file.endsWith('.md'))) {
    const missing = linksOf(page).filter((link) => !isShipped(link))
    t.alike(
      missing.map(({ link }) => link),
      [],
      page
    )
  }
})

test("the README's table has every page but those of the generated reference", (t) => {
  const linked = linksOf('README.md').map(({ target }) => target)
  const pages = PAGES.filter((page) => !/^README|^docs\/reference\//.test(page))
  t.alike(
    pages.filter((page) => !linked.includes(page)),
    []
  )
})

test('the troubleshooting page has a heading for every error code, and for no other', (t) => {
  const codes = ['lib/core/errors.ts', 'lib/protocol/events.ts'].flatMap((file) => {
    const [union] = /export type ErrorCode =.*?\n\n/s.exec(read(file))
    return union.match(/(?<=')[A-Z_]+(?=')/g)
  })
  const headings = read('docs/troubleshooting.md').match(/(?<=^### )[A-Z_]+$/gm)
  t.alike(headings.sort(), codes.sort())
})
