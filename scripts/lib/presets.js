// The platforms of CMakePresets.json, as settings that cmake-js can pass on.
const fs = require('node:fs')
const path = require('node:path')
const { ROOT, SetupError } = require('./shell')

/** @type {{ name: string, hidden?: boolean, inherits?: string, cacheVariables: Record<string, string> }[]} */
const PRESETS = JSON.parse(
  fs.readFileSync(path.join(ROOT, 'CMakePresets.json'), 'utf8')
).configurePresets

const PLATFORMS = PRESETS.filter((each) => !each.hidden).map((each) => each.name)

/** @param {string[]} names */
function requirePlatforms(names) {
  const unknown = names.find((name) => !PLATFORMS.includes(name))
  if (unknown === undefined) return
  throw new SetupError(`Expected one of ${PLATFORMS.join(', ')} but received '${unknown}'.`)
}

/**
 * @param {string} [name] A platform such as linux-x64.
 * @returns {Record<string, string>}
 */
function presetSettings(name) {
  const preset = PRESETS.find((each) => each.name === name)
  if (!preset) return {}
  const own = Object.entries(preset.cacheVariables).map(([key, value]) => [
    key,
    value.replace(/\$\{sourceDir\}/, () => ROOT)
  ])
  return { ...presetSettings(preset.inherits), ...Object.fromEntries(own) }
}

module.exports = { PLATFORMS, presetSettings, requirePlatforms }
