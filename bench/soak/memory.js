const fs = require('node:fs')
const path = require('node:path')
const { ROOT } = require('../../scripts/lib/shell')
const { ensureSmolLm, ensureSmolVlm } = require('../../scripts/models/catalog')
const { report } = require('./watch')

const STEP_MB = 4
const EDGE_LIMITS = 100
const LOWEST_MB = 56 // Below this, Node runs out of memory without us.

/** @param {string} folder */
module.exports = async function memory(folder) {
  const { sweepEdgeOfLoad, sweepMemory } = require(path.join(ROOT, 'test/helpers/memory-sweep'))
  const { png, square } = require(path.join(ROOT, 'test/fixtures/pictures'))
  const [text, { model, projectionModel }] = [await ensureSmolLm(), await ensureSmolVlm()]
  const photo = path.join(folder, 'photo.png')
  fs.writeFileSync(photo, png(400, 300, square([220, 0, 0])))
  const withPhoto = [model, 'photo', projectionModel, photo]
  for (const args of [[text, 'run'], [text, 'swap'], withPhoto]) {
    const { faults, refusals, fitting } = await sweepMemory(args, {
      from: LOWEST_MB,
      step: STEP_MB
    })
    report(
      faults.length === 0 && fitting > 0,
      `${args[1]} under limits ${STEP_MB} MB apart: ${refusals} refusals ${faults.join('; ')}`
    )
  }
  const faults = await sweepEdgeOfLoad(withPhoto, EDGE_LIMITS)
  report(
    faults.length === 0,
    `photo under ${EDGE_LIMITS} limits within 1 MB, where the model just loads ${faults.join('; ')}`
  )
}
