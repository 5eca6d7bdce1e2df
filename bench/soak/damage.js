// Every bit of a model's header flipped, and the file cut off at every byte of it.
const { spawnSync } = require('node:child_process')
const path = require('node:path')
const { gguf } = require('@huggingface/gguf')
const { ROOT } = require('../../scripts/lib/shell')
const { report } = require('./watch')

const AT_ONCE = 5000 // As many as fit a command line.

/** @param {string} folder */
module.exports = async function damage(folder) {
  const program = path.join(ROOT, 'test/fixtures/programs/damage.js')
  const file = `${folder}/llama.gguf`
  const size = Number((await gguf(file, { allowLocalFile: true })).tensorDataOffset)
  const places = Array.from({ length: 9 * size }, (_, index) => index - size)
  const crashes = []
  for (let first = 0; first < places.length; ) {
    const some = places.slice(first, first + AT_ONCE)
    const { stdout } = spawnSync(process.execPath, [program, file, some.join()])
    const tried = String(stdout).trim().split('\n')
    if (tried.at(-1) !== 'done') crashes.push(tried.at(-1))
    first += Math.min(tried.length, some.length)
  }
  report(crashes.length === 0, `${8 * size} flipped bits and ${size} cuts: crashes at [${crashes}]`)
}
