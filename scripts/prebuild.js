// npm run prebuild: portable binaries in prebuilds/, for a release. docs/building.md has more.
const { readArguments } = require('./lib/arguments')
const { HOST } = require('./lib/build')
const { prebuild } = require('./lib/prebuild')
const { main } = require('./lib/shell')

const USAGE = 'Usage: npm run prebuild -- [--vulkan] [PLATFORM...]'

main(() => {
  const { values, positionals } = readArguments(USAGE, { vulkan: { type: 'boolean' } })
  prebuild(positionals.length > 0 ? positionals : [HOST], values)
})
