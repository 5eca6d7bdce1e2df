// Tools from conda-forge, for which Debian's packages are too old or missing. They go in the cache.
const fs = require('node:fs')
const path = require('node:path')
const { cacheFolder } = require('./folders')
const { SetupError, run, step } = require('./shell')
const { has } = require('./tools')

const MICROMAMBA = 'https://mamba.readthedocs.io'

/**
 * @param {string} name
 * @param {string[]} packages
 * @param {string} [platform] As conda names it, if they are for another than this machine.
 */
function condaPrefix(name, packages, platform) {
  const prefix = path.join(cacheFolder(), name)
  const mark = path.join(prefix, 'thinkcap-packages')
  if (fs.existsSync(mark) && fs.readFileSync(mark, 'utf8') === packages.join()) return prefix
  if (!has('micromamba')) {
    throw new SetupError(`Getting ${packages.join(', ')} needs micromamba: ${MICROMAMBA}`)
  }
  step(`Installing ${packages.join(', ')}`)
  fs.rmSync(prefix, { recursive: true, force: true })
  const channel = [
    '--channel',
    'conda-forge',
    '--override-channels',
    ...(platform ? ['--platform', platform] : [])
  ]
  run('micromamba', ['create', '--yes', '--prefix', prefix, ...channel, ...packages])
  fs.writeFileSync(mark, packages.join())
  return prefix
}

const node22Prefix = () => condaPrefix('node-22', ['nodejs=22'])

module.exports = { MICROMAMBA, condaPrefix, node22Prefix }
