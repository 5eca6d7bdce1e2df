// The reasoning models on short prompts, and the chart of the docs.
const fs = require('node:fs')
const path = require('node:path')
const { ROOT } = require('../scripts/lib/shell')
const { barChart } = require('./lib/chart')
const { compare, median, table } = require('./lib/figures')
const { reasoners } = require('./lib/models')
const { generationSpeeds, prefillSpeeds, subjectOf } = require('./lib/speeds')

module.exports = async function generation() {
  table('Beside llama-bench, in tokens per second')
  /** @type {[string, number[]][]} */
  const groups = []
  for (const [type, file] of await reasoners()) {
    const subject = await subjectOf(file)
    const isDefault = type === 'Q4_K_M'
    for (const depth of isDefault ? [0, 2048] : [0]) {
      const rounds = await generationSpeeds(subject, depth)
      const [ours = [], , limit = []] = rounds
      const work = `${type} generation${depth > 0 ? ', 2,048 deep' : ''}`
      compare(work, rounds, `${depth > 0 ? 1.6 : isDefault ? 1.45 : 1.55} or more`)
      compare(`${work}, beside the limit`, [ours, limit], '')
      groups.push([work, rounds.map(median)])
    }
    compare(`${type} prefill`, await prefillSpeeds(subject), '1.8 or more')
    await subject.model.unload()
  }
  fs.writeFileSync(
    path.join(ROOT, 'docs', 'generation.svg'),
    barChart(
      'SmolLM3-3B, tokens per second',
      ['thinkcap', 'llama-bench', 'Bandwidth limit'],
      groups
    )
  )
}
