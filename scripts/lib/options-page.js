// Writes docs/options.md from the declarations of the options, so that the two cannot differ.
const { FINETUNE } = require('../../dist/lib/finetune/options')
const { LOADING } = require('../../dist/lib/options/config')
const { GENERATION } = require('../../dist/lib/options/generation')

/** @param {import('../../dist/lib/options/table').Table} options */
function tableOf(options) {
  const rows = Object.entries(options).map(([key, option]) => {
    const fallback = JSON.stringify(option.default)?.replaceAll('"', "'")
    return `| \`${key}\` | ${option.kind.expects} | ${fallback ? `\`${fallback}\`` : ''} | ${option.doc} |`
  })
  return ['| Key | Takes | Default | Meaning |', '| --- | --- | --- | --- |', ...rows].join('\n')
}

function optionsPage() {
  return `# Options

<!-- Generated from lib/options by \`npm run format\`. -->

Numbers and booleans may be strings (\`'4096'\`, \`'ON'\`). In keys, \`-\` and \`_\` are the same and letter
case does not matter; two spellings of one key with different values are an error. An unknown key is
an error that suggests the nearest known one. \`null\` and \`undefined\` count as not given.

## config

${tableOf(LOADING)}

## generationParams

Each holds for one run. In \`config\`, it is the default for every run. Where the model's file
recommends its own sampling, that takes the place of the defaults here; \`info.sampling\` shows the result.

${tableOf(GENERATION)}

## finetune

See [finetuning](finetuning.md). The first two are required.

${tableOf(FINETUNE)}
`
}

module.exports = { optionsPage }
