// Portable binaries, which run on any machine of a platform.
const fs = require('node:fs')
const path = require('node:path')
const { compile, compileTypeScript, prepareSources } = require('./build')
const { licences } = require('./licences')
const { checkForPhone } = require('./phone-check')
const { presetSettings, requirePlatforms } = require('./presets')
const { ROOT, SetupError, capture, step } = require('./shell')
const { missingToolsFor, toolchainSettings } = require('./toolchains')
const { requireBuildTools } = require('./tools')

const MAX_BYTES = 70e6

/**
 * The preset's settings, then those of THINKCAP_CMAKE_ARGS, then the caller's.
 * @param {string} target
 * @param {Record<string, string>} overrides
 * @returns {Record<string, string>}
 */
function settingsFor(target, overrides) {
  const extra = [...(process.env.THINKCAP_CMAKE_ARGS ?? '').matchAll(/-D([\w-]+)=(\S*)/g)]
  const fromUser = Object.fromEntries(extra.map(([, name, value]) => [name, value]))
  return { ...presetSettings(target), ...fromUser, ...overrides }
}

/**
 * Builds into build/<target>, and returns that folder.
 * @param {string} target
 * @param {Record<string, string>} [overrides]
 */
function compileFor(target, overrides = {}) {
  prepareSources()
  const settings = settingsFor(target, overrides)
  const folder = path.join(ROOT, 'build', target)
  step(`Building for ${target}`)
  compile(folder, { ...toolchainSettings(target, settings), ...settings })
  return folder
}

/** @param {string} folder */
function checkSize(folder) {
  const names = fs.readdirSync(folder, { recursive: true })
  const files = names.map((name) => fs.statSync(path.join(folder, String(name))))
  const bytes = files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0)
  step(`prebuilds/${path.basename(folder)} takes ${(bytes / 1e6).toFixed(1)} MB`)
  if (bytes > MAX_BYTES) throw new SetupError(`That is above the limit of ${MAX_BYTES / 1e6} MB.`)
}

/**
 * Fills prebuilds/<target> for each target. Whatever tools are missing are named before any build.
 * @param {string[]} targets
 * @param {{ out?: string, vulkan?: boolean }} [options] `out` is the folder that holds prebuilds/.
 *   `vulkan` adds that backend on Android, where apps leave it out unless they ask for it.
 */
function prebuild(targets, { out = ROOT, vulkan = false } = {}) {
  requirePlatforms(targets)
  const hasVulkan = (/** @type {string} */ target) => vulkan && target === 'android-arm64'
  if (vulkan && !targets.some(hasVulkan)) {
    throw new SetupError('--vulkan is for android-arm64. The other platforms have no such choice.')
  }
  requireBuildTools(targets.flatMap((target) => missingToolsFor(target, hasVulkan(target))))
  for (const target of targets) {
    const built = compileFor(target, hasVulkan(target) ? { GGML_VULKAN: 'ON' } : {})
    const folder = path.join(out, 'prebuilds', target)
    fs.rmSync(folder, { recursive: true, force: true })
    capture('cmake', ['--install', built, '--component', 'thinkcap', '--strip', '--prefix', folder])
    checkForPhone(target, folder, built)
    checkSize(folder)
    // This file comes last, as `npm run release` takes it for the sign of a finished build.
    fs.writeFileSync(path.join(folder, 'THIRD-PARTY-LICENSES.md'), licences())
  }
  compileTypeScript()
}

module.exports = { compileFor, prebuild }
