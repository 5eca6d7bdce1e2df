// Fills vendor/archives with the folders that vendor/archives.json pins. docs/vendoring.md explains it.
const { createHash } = require('node:crypto')
const fs = require('node:fs')
const path = require('node:path')
const { useCmake } = require('./cmake')
const { ROOT, SetupError, capture, run, step } = require('./shell')

/**
 * @typedef {object} Pin
 * @property {string} version
 * @property {string} [url] Where the archive is, unless `npm` names it.
 * @property {string} [npm] A package and its version.
 * @property {string} sha256 Of the archive.
 * @property {number} megabytes The size of the archive, for the user who waits for it.
 * @property {string} [inner] An archive inside the archive, which holds the folder.
 * @property {string} folder The folder to keep.
 * @property {string[]} [only] The paths in that folder to keep, if not all.
 */

/** @type {Record<string, Pin>} */
const PINS = JSON.parse(fs.readFileSync(path.join(ROOT, 'vendor', 'archives.json'), 'utf8'))

const STAMP = '.thinkcap-stamp'
const MEGABYTES_WORTH_A_METER = 10

/**
 * Downloads an npm package into an empty folder, and returns the tarball. Nothing in it is run.
 * @param {string} name With its version.
 * @param {string} folder
 */
function downloadPackage(name, folder) {
  const flags = ['--pack-destination', folder, '--dry-run=false', '--loglevel=warn']
  run('npm', ['pack', name, ...flags], { cwd: folder, stdio: ['ignore', 'ignore', 2] })
  return path.join(folder, String(fs.readdirSync(folder)[0]))
}

/**
 * @param {Pin} pin
 * @param {string} folder
 */
function download({ url, npm, megabytes }, folder) {
  if (npm) return downloadPackage(npm, folder)
  const file = path.join(folder, 'archive')
  const progress = megabytes >= MEGABYTES_WORTH_A_METER ? 'SHOW_PROGRESS' : ''
  const settings = [`-DURL=${url}`, `-DFILE=${file}`, `-DPROGRESS=${progress}`]
  run('cmake', [...settings, '-P', path.join(ROOT, 'cmake', 'download.cmake')])
  return file
}

/**
 * Unpacks some paths of an archive of any kind, into the folder that the archive is in.
 * @param {string} archive
 * @param {string[]} paths
 */
function extract(archive, paths) {
  useCmake()
  capture('cmake', ['-E', 'tar', 'xf', archive, '--touch', ...paths], {
    cwd: path.dirname(archive)
  })
}

/**
 * Makes `target` the pinned folder, unless it already is.
 * @param {Pin} pin
 * @param {string} target
 */
function unpackPinned(pin, target) {
  const [stamp, stampPath] = [JSON.stringify(pin), path.join(target, STAMP)]
  if (fs.existsSync(stampPath) && fs.readFileSync(stampPath, 'utf8') === stamp) return
  const name = path.basename(target)
  step(`Fetching ${name} ${pin.version} (${pin.megabytes} MB)`)
  useCmake()
  const scratch = `${target}.unpack`
  for (const stale of [scratch, target]) fs.rmSync(stale, { recursive: true, force: true })
  fs.mkdirSync(scratch, { recursive: true })
  try {
    const archive = download(pin, scratch)
    const found = createHash('sha256').update(fs.readFileSync(archive)).digest('hex')
    if (found !== pin.sha256) {
      throw new SetupError(
        `Expected ${name} to have the SHA-256 ${pin.sha256} but received ${found}.`
      )
    }
    if (pin.inner) extract(archive, [pin.inner])
    const paths = pin.only?.map((each) => `${pin.folder}/${each}`) ?? [pin.folder]
    extract(pin.inner ? path.join(scratch, pin.inner) : archive, paths)
    fs.renameSync(path.join(scratch, pin.folder), target)
    fs.writeFileSync(stampPath, stamp)
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true })
  }
}

/**
 * Returns the folder, after fetching it if need be.
 * @param {string} name A key of vendor/archives.json.
 */
function ensureArchive(name) {
  const target = path.join(ROOT, 'vendor', 'archives', name)
  unpackPinned(/** @type {Pin} */ (PINS[name]), target)
  return target
}

module.exports = { downloadPackage, ensureArchive, extract, unpackPinned }
