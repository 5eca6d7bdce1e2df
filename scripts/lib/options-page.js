// Writes docs/options.md from the declarations of the options, so that the two cannot differ.
const fs = require('node:fs')
const path = require('node:path')
const { isIdentifier, isObjectProperty, traverseFast } = require('@babel/types')
const { ROOT, SetupError } = require('./shell')
const { docLinesOf, statementsOf } = require('./typescript-source')
const { FINETUNE } = require('../../dist/lib/finetune/options')
const { LOADING } = require('../../dist/lib/options/config')
const { GENERATION } = require('../../dist/lib/options/generation')

/**
 * The doc comment of each key of the file's objects.
 * @param {string} file
 */
function commentsIn(file) {
  /** @type {Map<string, string>} */
  const comments = new Map()
  for (const statement of statementsOf(fs.readFileSync(path.join(ROOT, 'lib', file), 'utf8'))) {
    traverseFast(statement, (node) => {
      const comment = docLinesOf(node).join(' ')
      if (comment && isObjectProperty(node) && isIdentifier(node.key))
        comments.set(node.key.name, comment)
    })
  }
  return comments
}

/**
 * @param {import('../../dist/lib/options/table').Table} options
 * @param {string} file The source that declares them, with a comment above each.
 */
function tableOf(options, file) {
  const comments = commentsIn(file)
  const rows = Object.entries(options).map(([key, option]) => {
    const meaning = comments.get(key)?.replace(/\.$/, '')
    if (!meaning) throw new SetupError(`${key} in lib/${file} needs a comment.`)
    const fallback = JSON.stringify(option.default)?.replaceAll('"', "'")
    return `| \`${key}\` | ${option.kind.expects} | ${fallback ? `\`${fallback}\`` : ''} | ${meaning} |`
  })
  return ['| Key | Takes | Default | Meaning |', '| --- | --- | --- | --- |', ...rows].join('\n')
}

function optionsPage() {
  return `# Options

<!-- Generated from lib/options by \`npm run format\`. -->

Numbers and booleans may be strings (\`'4096'\`, \`'ON'\`). In keys, \`-\` and \`_\` are the same and letter
case does not matter; two spellings of one key with different values are an error. An unknown key is
an error that suggests a known one, if any is near. \`null\` and \`undefined\` count as not given.

## config

${tableOf(LOADING, 'options/config.ts')}

## generationParams

Each holds for one run. In \`config\`, it is the default for every run. Where the model's file
recommends its own sampling, that takes the place of the defaults here; \`info.sampling\` shows the result.

${tableOf(GENERATION, 'options/generation.ts')}

## finetune

See [finetuning](finetuning.md). The first two are required.

${tableOf(FINETUNE, 'finetune/options.ts')}
`
}

module.exports = { optionsPage }
