// `model.choose` beside a grammar at temp 0. Each sorts the descriptions of Debian's packages into
// the sections that their maintainers have given them, so this needs `apt-cache`.
const { execFileSync } = require('node:child_process')
const { ensureReasoner } = require('../scripts/models/catalog')
const { median, row, timed } = require('./lib/figures')
const { generate, load } = require('./lib/models')

const SECTIONS = [
  ...['database', 'editors', 'electronics', 'games', 'graphics'],
  ...['hamradio', 'mail', 'math', 'sound', 'video']
]
const EACH = 10

/**
 * Evenly spread over each section's packages.
 * @param {number} offset Into each stretch of them. The words of `choose` were tuned at 0.25.
 */
function labelledTexts(offset) {
  const list = execFileSync('apt-cache', ['dumpavail'], { encoding: 'utf8', maxBuffer: 1 << 30 })
  const packages = list.split('\n\n').map((entry) => ({
    text: /^Description(?:-en)?: (.*)/m.exec(entry)?.[1] ?? '',
    label: /^Section: (.*)/m.exec(entry)?.[1]
  }))
  const bySection = SECTIONS.map((section) => packages.filter(({ label }) => label === section))
  return Array.from({ length: EACH }, (_, index) =>
    bySection.flatMap((all) => all[Math.floor(((index + offset) * all.length) / EACH)] ?? [])
  ).flat()
}

/** @param {string} text */
const questionOn = (text) => `Which section of a software catalogue has this package?\n\n${text}`

const LIST = `Answer with one of these: ${SECTIONS.map((section) => `"${section}"`).join(', ')}.`

/**
 * @param {import('..')} model
 * @param {string} prompt
 */
async function byGrammar(model, prompt) {
  const grammar = `root ::= ${SECTIONS.map((section) => `"${section}"`).join(' | ')}`
  return (await generate(model, prompt, { grammar, temp: 0, reasoning_budget: 0 })).text
}

module.exports = async function choices() {
  const texts = labelledTexts(0.75)
  console.log(`\n## Choices among ${SECTIONS.length} labels, for ${texts.length} texts\n`)
  row('Model', 'choose: right', 'ms', 'Grammar: right', 'ms', 'With the list first: right', 'ms')
  row(...Array(7).fill('---'))
  for (const name of /** @type {const} */ (['smollm3', 'granite'])) {
    // A model for each way, so that none finds another's prompt in its cache.
    const file = await ensureReasoner(name)
    const config = { speculative: undefined, ctx_size: 2048 }
    const [one, two, three] = [
      await load(file, config),
      await load(file, config),
      await load(file, config)
    ]
    /** @type {((text: string) => Promise<string>)[]} */
    const ways = [
      async (text) => (await one.choose(questionOn(text), SECTIONS)).choice,
      (text) => byGrammar(two, `${questionOn(text)}\n\n${LIST}`),
      (text) => byGrammar(three, `${LIST}\n\n${questionOn(text)}`)
    ]
    const tallies = ways.map((classify) => ({
      classify,
      right: 0,
      times: /** @type {number[]} */ ([])
    }))
    for (const { text, label } of texts) {
      for (const tally of tallies) {
        const classify = async () => (tally.right += Number((await tally.classify(text)) === label))
        tally.times.push(await timed(classify))
      }
    }
    row(name, ...tallies.flatMap(({ right, times }) => [`${right}`, median(times).toFixed(0)]))
    await Promise.all([one, two, three].map((model) => model.unload()))
  }
}
