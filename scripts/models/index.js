// npm run model: downloads and converts a reasoning model or the small embedding model, and prints the file's path.
const { readArguments } = require('../lib/arguments')
const { build } = require('../lib/build')
const { SetupError, main } = require('../lib/shell')
const { REASONER_NAMES, ensureMiniLms, ensureReasoner } = require('./catalog')

const TYPES = /** @type {const} */ (['Q4_0', 'Q4_K_M'])
const USAGE = `Usage: npm run model -- [${REASONER_NAMES.join('|')}] [${TYPES.join('|')}]
   or: npm run model -- embedder`

main(async () => {
  const words = readArguments(USAGE, {}).positionals.map((word) => word.toLowerCase())
  if (words.join() === 'embedder') {
    build()
    return console.log((await ensureMiniLms()).embedder)
  }
  const name = REASONER_NAMES.find((each) => words.includes(each))
  const type = TYPES.find((each) => words.includes(each.toLowerCase()))
  if ([name, type].filter(Boolean).length !== words.length) throw new SetupError(USAGE)
  build()
  console.log(await ensureReasoner(name ?? 'smollm3', type))
})
