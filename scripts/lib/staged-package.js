// The package as users get it, with portable binaries, made without touching prebuilds/.
const fs = require('node:fs')
const path = require('node:path')
const { HOST } = require('./build')
const { prebuild } = require('./prebuild')
const { ROOT } = require('./shell')

/** Returns its folder. */
async function stagePackage() {
  const folder = path.join(ROOT, 'build', 'package')
  fs.rmSync(folder, { recursive: true, force: true })
  await prebuild(HOST, folder)
  for (const name of [
    'package.json',
    '.npmrc',
    'LICENSE',
    'README.md',
    'dist',
    'docs',
    'examples'
  ]) {
    fs.cpSync(path.join(ROOT, name), path.join(folder, name), { recursive: true })
  }
  return folder
}

module.exports = { stagePackage }
