// The package as users get it, with portable binaries, made without touching prebuilds/.
const fs = require('node:fs')
const path = require('node:path')
const { prebuild } = require('./prebuild')
const { ROOT } = require('./shell')

/**
 * Returns the package's folder.
 * @param {string[]} targets
 * @param {string} name Of that folder, under build/.
 * @param {{ vulkan?: boolean }} [options]
 */
function stagePackage(targets, name, options) {
  const folder = path.join(ROOT, 'build', name)
  fs.rmSync(folder, { recursive: true, force: true })
  prebuild(targets, { ...options, out: folder })
  // Without `scripts`, as npm 10 runs `prepare` whenever it packs a folder.
  const { scripts, ...manifest } = require(path.join(ROOT, 'package.json'))
  fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify(manifest, null, 2))
  // The fixtures let the tests' programs load this copy. npm does not pack them.
  for (const part of [...manifest.files, 'LICENSE', 'README.md', 'test/fixtures']) {
    if (part === 'prebuilds/') continue
    fs.cpSync(path.join(ROOT, part), path.join(folder, part), { recursive: true })
  }
  return folder
}

module.exports = { stagePackage }
