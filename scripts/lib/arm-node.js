// Node for linux-arm64, with its libraries, unpacked from Debian 13's packages for qemu-user.
const fs = require('node:fs')
const path = require('node:path')
const { cacheFolder, temporaryFolder } = require('./folders')
const { capture, step } = require('./shell')

const SOURCE = 'deb [arch=arm64] http://deb.debian.org/debian trixie main'

/** Returns the folder to give qemu as the root. Node is its `usr/bin/node`. */
function ensureArmNode() {
  const root = path.join(cacheFolder(), 'node-linux-arm64')
  const link = path.join(root, 'lib') // Made last, so it marks a finished folder.
  if (fs.existsSync(link)) return root
  step('Downloading Node for linux-arm64')

  // apt gets a state of its own, so that the machine's packages are neither used nor changed.
  const state = temporaryFolder()
  for (const folder of ['lists', 'archives'])
    fs.mkdirSync(path.join(state, folder, 'partial'), { recursive: true })
  fs.writeFileSync(path.join(state, 'sources.list'), SOURCE)
  const options = Object.entries({
    'APT::Architecture': 'arm64',
    'APT::Architectures': 'arm64',
    'Dir::State': state,
    'Dir::State::status': '/dev/null',
    'Dir::Cache': state,
    'Dir::Etc::SourceList': path.join(state, 'sources.list'),
    'Dir::Etc::SourceParts': '/dev/null',
    'Debug::NoLocking': true
  }).map(([name, value]) => `-o=${name}=${value}`)
  capture('apt-get', [...options, 'update'])
  capture('apt-get', [
    ...options,
    'install',
    '--yes',
    '--download-only',
    '--no-install-recommends',
    'nodejs'
  ])

  const archives = path.join(state, 'archives')
  for (const name of fs.readdirSync(archives).filter((each) => each.endsWith('.deb')))
    capture('dpkg-deb', ['--extract', path.join(archives, name), root])
  fs.symlinkSync('usr/lib', link)
  return root
}

module.exports = { ensureArmNode }
