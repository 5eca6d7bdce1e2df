// Files that are cut off at every byte of their headers.
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { gguf } = require('@huggingface/gguf')
const { programOf, report } = require('./watch')

const AT_ONCE = 5000 // As many as fit a command line.

/**
 * @param {string} file
 * @param {string[]} use The file's role, and the model that it belongs to.
 */
async function damageHeader(file, ...use) {
  const size = Number((await gguf(file, { allowLocalFile: true })).tensorDataOffset)
  const places = Array.from({ length: size }, (_, index) => index)
  const crashes = []
  for (let first = 0; first < places.length; ) {
    const some = places.slice(first, first + AT_ONCE)
    const args = [programOf('damage'), file, some.join(), ...use]
    const { stdout, stderr } = spawnSync(process.execPath, args)
    if (stdout.length === 0) throw new Error(`The sound ${file} fails: ${stderr}`)
    const tried = String(stdout).trim().split('\n')
    if (tried.at(-1) !== 'done') crashes.push(tried.at(-1))
    first += Math.min(tried.length, some.length)
  }
  const work = `${path.basename(file)}, ${size} cuts`
  report(crashes.length === 0, `${work}: crashes at [${crashes}]`)
}

/** @param {string} folder */
module.exports = async function damage(folder) {
  for (const name of fs.readdirSync(folder).filter((each) => /(?<!-seeing)\.gguf$/.test(each))) {
    const file = `${folder}/${name}`
    if (name === 'adapter.gguf') await damageHeader(file, 'adapter', `${folder}/llama.gguf`)
    else if (!name.endsWith('-projector.gguf')) await damageHeader(file)
    else await damageHeader(file, 'projector', `${folder}/${name.replace('projector', 'seeing')}`)
  }
}
