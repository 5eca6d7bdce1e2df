// npm run model: downloads and converts SmolLM3-3B, and prints the file's path.
const { readArguments } = require('../lib/arguments')
const { build } = require('../lib/build')
const { SetupError, main } = require('../lib/shell')
const { ensureSmolLm3 } = require('./catalog')

const USAGE = 'Usage: npm run model -- [Q4_0|Q4_K_M]'

main(async () => {
  const { positionals } = readArguments(USAGE, {})
  const type = (positionals[0] ?? 'Q4_0').toUpperCase()
  if ((type !== 'Q4_0' && type !== 'Q4_K_M') || positionals.length > 1) throw new SetupError(USAGE)
  build()
  console.log(await ensureSmolLm3(type))
})
