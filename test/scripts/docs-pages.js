// The pages of the docs, and their blocks of code.
const fs = require('node:fs')
const path = require('node:path')
const { ROOT } = require('../helpers')

const read = (file) => fs.readFileSync(path.join(ROOT, file), 'utf8')

function pagesIn(folder, options) {
  return fs
    .readdirSync(path.join(ROOT, folder), options)
    .filter((name) => name.endsWith('.md'))
    .map((name) => path.posix.join(folder, ...name.split(path.sep)))
}

const PAGES = [...pagesIn('.'), ...pagesIn('docs', { recursive: true })]

// The phone app is left out, as its files do not run on Node.
const GUIDE = /^(README|docs\/getting-started|docs\/guides\/(?!phone-app).*)\.md$/

/** In the guide, a block whose first line is a comment with a file's name is that whole `file`. */
function blocksOf(language) {
  const pattern = new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm')
  return PAGES.flatMap((page) =>
    [...read(page).matchAll(pattern)].map(([, code]) => {
      const file = /^(?:\/\/|<!--) ([\w-]+\.\w+)(?: -->)?\n/.exec(code)?.[1]
      return { page, code, file: GUIDE.test(page) ? file : undefined }
    })
  )
}

const GUIDE_FILES = [...blocksOf('js'), ...blocksOf('html')].filter(({ file }) => file)

module.exports = { GUIDE_FILES, PAGES, blocksOf, read }
