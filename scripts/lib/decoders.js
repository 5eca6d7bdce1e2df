// Fills vendor/decoders with the pinned sources of libwebp and libjpeg-turbo.
const fs = require('node:fs')
const path = require('node:path')
const { ROOT, SetupError, capture, step } = require('./shell')

const DECODERS = path.join(ROOT, 'vendor', 'decoders')
const PIN_FILE = path.join(ROOT, 'vendor', 'decoders.json')
const STAMP = '.thinkcap-stamp'

/** @type {Record<string, { version: string, crate: string, sha256: string, folder: string }>} */
const PINS = JSON.parse(fs.readFileSync(PIN_FILE, 'utf8'))

/**
 * Downloads the crates that carry the releases, and checks them. Nothing in them is built or run.
 * @param {string} scratch
 */
function fetchCrates(scratch) {
  const dependencies = Object.values(PINS).map(({ crate }) => {
    const [name, version] = crate.split('@')
    return `${name} = { version = "=${version}", default-features = false }`
  })
  const manifest = ['[workspace]', '[package]', 'name = "decoders"', 'version = "0.0.0"']
  manifest.push('[lib]', 'path = "none.rs"', '[dependencies]', ...dependencies)
  fs.writeFileSync(path.join(scratch, 'Cargo.toml'), manifest.join('\n'))
  capture('cargo', ['vendor', '--respect-source-config', 'crates'], { cwd: scratch })
  return path.join(scratch, 'crates')
}

/** Does nothing if the folder is up to date. */
function ensureDecoders() {
  const [stamp, stampPath] = [JSON.stringify(PINS), path.join(DECODERS, STAMP)]
  if (fs.existsSync(stampPath) && fs.readFileSync(stampPath, 'utf8') === stamp) return
  step(`Fetching ${Object.keys(PINS).join(' and ')}`)
  const scratch = path.join(DECODERS, '.unpack')
  fs.rmSync(DECODERS, { recursive: true, force: true })
  fs.mkdirSync(scratch, { recursive: true })
  const crates = fetchCrates(scratch)
  for (const [name, { crate, sha256, folder }] of Object.entries(PINS)) {
    const unpacked = path.join(crates, crate.replace(/@.*/, ''))
    const checksums = fs.readFileSync(path.join(unpacked, '.cargo-checksum.json'), 'utf8')
    const found = JSON.parse(checksums).package
    if (found !== sha256) {
      throw new SetupError(`Expected ${crate} to have the SHA-256 ${sha256} but received ${found}.`)
    }
    fs.renameSync(path.join(unpacked, folder), path.join(DECODERS, name))
  }
  fs.rmSync(scratch, { recursive: true })
  fs.writeFileSync(stampPath, stamp)
}

module.exports = { DECODERS, ensureDecoders }
