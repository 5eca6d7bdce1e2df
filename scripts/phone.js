// npm run phone: builds the binaries for phones, and packs a tarball that an app can install.
const path = require('node:path')
const { readArguments } = require('./lib/arguments')
const { PLATFORMS } = require('./lib/presets')
const { SetupError, capture, main, step, userPath } = require('./lib/shell')
const { stagePackage } = require('./lib/staged-package')

const USAGE = `Usage: npm run phone -- [--vulkan] PLATFORM...
Name android, ios or both. For an emulator or a simulator, also name one of these:
${PLATFORMS.filter((name) => /android-x64|simulator/.test(name)).join(', ')}`

main(() => {
  const { values, positionals } = readArguments(USAGE, {
    vulkan: { type: 'boolean' },
    help: { type: 'boolean', short: 'h' }
  })
  if (values.help) return console.log(USAGE)
  if (positionals.length === 0) throw new SetupError(USAGE)
  const targets = positionals.map((name) =>
    name.toLowerCase().replace(/^(android|ios)$/, '$1-arm64')
  )
  const folder = stagePackage([...new Set(targets)], 'phone', values)
  const flags = ['--pack-destination', userPath('.'), '--loglevel=error']
  const tarball = path.join(userPath('.'), capture('npm', ['pack', ...flags], { cwd: folder }))
  step(`Done. In your app, run: npm install "${tarball}"`)
  console.log(tarball)
})
