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
      const comment = docLinesOf(node).join('\n').replaceAll('](docs/', '](')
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
function sectionOf(options, file) {
  const comments = commentsIn(file)
  const links = Object.keys(options).map((key) => `[\`${key}\`](#${key.toLowerCase()})`)
  const entries = Object.entries(options).map(([key, option]) => {
    const meaning = comments.get(key)
    if (!meaning) throw new SetupError(`${key} in lib/${file} needs a comment.`)
    const takes = option.kind.expects.replace(
      /`[^`]*`|(\B'[^']*'|\[.*?\]|\{.*?\})/g,
      (all, code) => (code ? `\`${code}\`` : all)
    )
    const fallback = JSON.stringify(option.default)?.replaceAll('"', "'")
    const facts = `- Takes ${takes}.${fallback ? `\n- The default is \`${fallback}\`.` : ''}`
    return `### ${key}\n\n${meaning}\n\n${facts}`
  })
  return [links.join(', '), ...entries].join('\n\n')
}

function optionsPage() {
  return `# Options

<!-- Generated from lib/options and lib/finetune/options.ts by \`npm run format\`. -->

This page lists every key of a model's [\`config\`](#config), of a run's
[\`generationParams\`](#generationparams), and of the options of [\`finetune\`](#finetune). The
[reference](reference/README.md) has the options of the other methods. These rules hold for all keys:

- A number or a boolean may be written as a string, such as \`'4096'\` or \`'ON'\`.
- In a key, \`-\` and \`_\` are the same, and letter case does not matter. It is an error to give two
  spellings of one key with different values.
- An unknown key is an error. If a known key is spelt much like it, the message suggests that key.
- \`null\` and \`undefined\` count as not given.

## config

These keys go in \`new Llm({ files, config })\`, and hold for as long as the model does.

${sectionOf(LOADING, 'options/config.ts')}

## generationParams

These keys go in \`model.run(prompt, { generationParams })\`, and hold for that run. Each may also go
in \`config\`, where it is the default for every run. If the model's file recommends its own sampling
settings, those take the place of the defaults here. \`model.info.sampling\` shows the values in force.

${sectionOf(GENERATION, 'options/generation.ts')}

## finetune

These keys go in \`model.finetune(options)\`. \`trainDatasetDir\` and \`outputParametersDir\` are required.
See [finetuning](finetuning.md).

${sectionOf(FINETUNE, 'finetune/options.ts')}
`
}

module.exports = { optionsPage }
