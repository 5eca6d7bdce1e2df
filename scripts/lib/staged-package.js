// The package as users get it, with portable binaries, made without touching prebuilds/.
const fs = require('node:fs')
const path = require('node:path')
const { HOST } = require('./build')
const { prebuild } = require('./prebuild')
const { ROOT } = require('./shell')

/**
 * Returns its folder.
 * @param {string} [target]
 * @param {string} [name] Of that folder, under build/.
 */
async function stagePackage(target = HOST, name = 'package') {
  const folder = path.join(ROOT, 'build', name)
  fs.rmSync(folder, { recursive: true, force: true })
  await prebuild(target, folder)
  for (const part of [
    'package.json',
    'app.plugin.js',
    '.npmrc',
    'LICENSE',
    'README.md',
    'dist',
    'docs',
    'examples',
    'test/fixtures' // So that the tests' programs load this copy. npm does not pack them.
  ]) {
    fs.cpSync(path.join(ROOT, part), path.join(folder, part), { recursive: true })
  }
  return folder
}

module.exports = { stagePackage }
