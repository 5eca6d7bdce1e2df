// The pages that are generated from the comments in lib: docs/reference and docs/options.md.
// A link in such a comment starts at the package's root, as in [tools](docs/tools.md).
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { ROOT, SetupError, run, step } = require('../lib/shell')
const { dependencies } = require('./package.json')

const REFERENCE = 'docs/reference'
const NOTE = '<!-- Generated from the comments in lib by `npm run format`. -->'

/** @param {string} file */
const readIfThere = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : undefined)

/** These tools are not in the root's package.json, because an install from git would fetch them. */
function installTools() {
  const isInstalled = Object.entries(dependencies).every(([name, version]) => {
    const manifest = readIfThere(path.join(__dirname, 'node_modules', name, 'package.json'))
    return manifest && JSON.parse(manifest).version === version
  })
  if (isInstalled) return
  step('Installing TypeDoc')
  const flags = ['--no-package-lock', '--ignore-scripts', '--no-audit', '--no-fund']
  run('npm', ['install', '--prefix', __dirname, ...flags], { cwd: __dirname })
}

/**
 * The text of each page, by its path. TypeDoc fails if anything public has no comment.
 * @returns {Record<string, string>}
 */
function referencePages() {
  installTools()
  const out = fs.mkdtempSync(path.join(os.tmpdir(), 'thinkcap-reference-'))
  try {
    const typedoc = path.join(__dirname, 'node_modules/typedoc/bin/typedoc')
    run(process.execPath, [typedoc, '--out', out], { cwd: __dirname })
    const pages = fs.readdirSync(out).map((name) => {
      const text = fs.readFileSync(path.join(out, name), 'utf8').replaceAll('](docs/', '](../')
      return [`${REFERENCE}/${name}`, text.replace('\n', `\n\n${NOTE}\n`)]
    })
    return Object.fromEntries(pages)
  } finally {
    fs.rmSync(out, { recursive: true, force: true })
  }
}

/**
 * Fails if a page is stale, missing or left over. With `fixes`, writes or removes the page instead.
 * @param {{ fixes: boolean }} options
 */
function checkGeneratedPages({ fixes }) {
  const pages = referencePages()
  pages['docs/options.md'] = require('../lib/options-page').optionsPage() // This needs dist.
  fs.mkdirSync(path.join(ROOT, REFERENCE), { recursive: true })
  const present = fs.readdirSync(path.join(ROOT, REFERENCE)).map((name) => `${REFERENCE}/${name}`)
  const stale = [...new Set([...Object.keys(pages), ...present])].filter(
    (page) => readIfThere(path.join(ROOT, page)) !== pages[page]
  )
  if (stale.length > 0 && !fixes) {
    throw new SetupError(
      `These pages are out of date: ${stale.join(', ')}. Run \`npm run format\`.`
    )
  }
  for (const page of stale) {
    const text = pages[page]
    if (text === undefined) fs.rmSync(path.join(ROOT, page))
    else fs.writeFileSync(path.join(ROOT, page), text)
  }
}

module.exports = { checkGeneratedPages }
