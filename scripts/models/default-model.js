// The model that `npm start` runs when it is given none: the best that can be had.
const fs = require('node:fs')
const { cacheFolder } = require('../lib/folders')
const { step } = require('../lib/shell')
const catalog = require('./catalog')

/** The download, its unquantized copy and the result, which are all on disk for a moment. */
const SMOLLM3_GIGABYTES = 15

/** @param {unknown} error */
const isRefusal = (error) => [401, 403, 404, 451].includes(Object(error).cause?.status)

/** @param {unknown} error */
const isDiskFull = (error) => [Object(error).code, Object(error).cause?.code].includes('ENOSPC')

function freeGigabytes() {
  fs.mkdirSync(cacheFolder(), { recursive: true })
  const { bavail, bsize } = fs.statfsSync(cacheFolder())
  return (bavail * bsize) / 1e9
}

/** Its path, or null after saying why it cannot be had. */
async function trySmolLm3() {
  step(`Falling back to ${catalog.SMOLLM3}.`)
  if (fs.existsSync(catalog.reasonerPath('smollm3'))) return catalog.reasonerPath('smollm3')
  const free = freeGigabytes()
  if (free < SMOLLM3_GIGABYTES) {
    step(`Converting it takes ${SMOLLM3_GIGABYTES} GB of disk, and ${Math.floor(free)} GB is free.`)
    return null
  }
  step('That is a download of 6.2 GB, which becomes a 1.8 GB model. Pass --model to avoid it.')
  try {
    return await catalog.ensureReasoner('smollm3')
  } catch (error) {
    if (!isRefusal(error) && !isDiskFull(error)) throw error
    const cause = isRefusal(error) ? 'The hub refused that too' : 'There is no room for it'
    step(`${cause}. ${Object(error).message}`)
    return null
  }
}

/** @returns {Promise<{ path: string, template?: string }>} */
async function ensureDefaultModel() {
  try {
    return { path: await catalog.download(require('../../dist/lib/cli/arguments').DEFAULT_MODEL) }
  } catch (error) {
    const hasFallback = [catalog.reasonerPath('smollm3'), catalog.smolLmPath()].some(fs.existsSync)
    if (!isRefusal(error) && !hasFallback) throw error
    const verb = isRefusal(error) ? 'refused' : 'did not give'
    step(`The hub ${verb} the default model. ${Object(error).message}`)
    // Without a network, only a model that is already here will do.
    const path =
      isRefusal(error) || fs.existsSync(catalog.reasonerPath('smollm3')) ? await trySmolLm3() : null
    if (path !== null) return { path }
  }
  step(`Falling back to ${catalog.SMOLLM}, with a template that opens a reasoning block.`)
  step('That model was not trained to reason: it shows the budget at work, not good thinking.')
  return { path: await catalog.ensureSmolLm(), template: catalog.THINKING_TEMPLATE }
}

module.exports = { ensureDefaultModel }
