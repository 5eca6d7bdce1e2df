// The code and the links in the docs.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { readArguments } = require('../../dist/lib/cli/arguments')
const { scripts } = require('../../package.json')
const { binOf } = require('../../scripts/lib/shell')
const { ROOT } = require('../helpers')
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

test('every block of JavaScript passes the type checker', { timeout: 120_000 }, async (t) => {
  const folder = path.join(ROOT, 'build', 'docs-code') // Inside the package, so that it finds itself.
  fs.rmSync(folder, { recursive: true, force: true })
  fs.mkdirSync(folder, { recursive: true })
  const files = blocksOf('js').map(({ page, code }, index) => {
    const file = path.join(folder, `${path.basename(page, '.md')}-${index}.mjs`)
    fs.writeFileSync(file, code)
    return file
  })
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
  const lines = blocksOf('sh').flatMap(({ code }) => code.replace(/#.*/g, '').split('\n'))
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
