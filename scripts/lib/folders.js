// Where scripts and benchmarks keep their files.
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { ROOT, run } = require('./shell')

function cacheFolder() {
  const { THINKCAP_CACHE, XDG_CACHE_HOME, LOCALAPPDATA } = process.env
  if (THINKCAP_CACHE) return path.resolve(THINKCAP_CACHE)
  const usual = process.platform === 'darwin' ? ['Library', 'Caches'] : ['.cache']
  return path.join(XDG_CACHE_HOME || LOCALAPPDATA || path.join(os.homedir(), ...usual), 'thinkcap')
}

/** A new folder, which is removed at exit. */
function temporaryFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'thinkcap-'))
  process.once('exit', () => fs.rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** Writes the tests' tiny models with random weights, and returns their folder. */
function writeFixtures() {
  const folder = path.join(ROOT, 'build', 'fixtures')
  run(process.execPath, ['test/fixtures/write-models.js', folder])
  return folder
}

module.exports = { cacheFolder, temporaryFolder, writeFixtures }
