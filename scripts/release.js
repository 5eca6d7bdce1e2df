// npm run release [-- --without PLATFORM...]: packs a tarball, if no platform's binaries are missing.
const fs = require('node:fs')
const path = require('node:path')
const { parseArgs } = require('node:util')
const { compileTypeScript, ensureInstalled } = require('./lib/build')
const { PLATFORMS } = require('./lib/presets')
const { ROOT, SetupError, main, run } = require('./lib/shell')

const folderOf = (/** @type {string} */ platform) => path.join(ROOT, 'prebuilds', platform)

/** A local build has no licences, and may not run on another processor. */
const isPortable = (/** @type {string} */ platform) =>
  ['thinkcap.bare', 'THIRD-PARTY-LICENSES.md'].every((name) =>
    fs.existsSync(path.join(folderOf(platform), name))
  )

main(() => {
  const options = /** @type {const} */ ({ without: { type: 'string', multiple: true } })
  const { without = [] } = parseArgs({ options }).values
  const lacking = PLATFORMS.filter((platform) => !isPortable(platform))
  const problems = lacking.flatMap((platform) => {
    if (fs.existsSync(folderOf(platform))) return [`${platform} has only a local build`]
    return without.includes(platform) ? [] : [`${platform} has no binaries`]
  })
  if (problems.length > 0) {
    const advice = 'Run `npm run prebuild -- PLATFORM`, or leave one out with `--without PLATFORM`.'
    throw new SetupError(['Nothing was packed:', ...problems].join('\n  ').concat('\n', advice))
  }
  ensureInstalled()
  compileTypeScript()
  run('npm', ['pack'])
  if (lacking.length > 0) console.error(`WARNING: this tarball fails on ${lacking.join(', ')}.`)
})
