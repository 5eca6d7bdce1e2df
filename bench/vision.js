// Encoding an image, beside llama.cpp's own tool.
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const Llm = require('..')
const { temporaryFolder } = require('../scripts/lib/folders')
const { SetupError } = require('../scripts/lib/shell')
const { ensureSmolVlm } = require('../scripts/models/catalog')
const { compare, interleave, table } = require('./lib/figures')
const { generate } = require('./lib/models')
const { toolPath } = require('./lib/upstream')

/**
 * A square of one grey, as a PGM file.
 * @param {number} grey
 */
const pictureOf = (grey) =>
  Buffer.concat([Buffer.from('P5 512 512 255\n'), Buffer.alloc(512 * 512, grey)])

module.exports = async function vision() {
  const files = await ensureSmolVlm()
  const tool = toolPath('llama-mtmd-cli')
  const folder = temporaryFolder()
  const image = path.join(folder, 'picture.pgm')
  const model = new Llm({ files, config: { device: 'cpu' } })
  await model.load()
  table('Images')

  /** @param {number} round */
  const ours = async (round) => {
    const content = pictureOf(100 + round)
    const { stats } = await generate(model, [{ role: 'user', type: 'media', content }], {
      predict: 1
    })
    return stats.visionEncodeMs
  }
  /** @param {number} round */
  const theirs = async (round) => {
    fs.writeFileSync(image, pictureOf(100 + round))
    const flags = `-t ${model.info?.threads} -c 1024 -n 1 -p Hi -v`.split(' ')
    const inputs = ['-m', files.model, '--mmproj', files.projectionModel, '--image', image]
    const log = String(spawnSync(tool, [...inputs, ...flags]).stderr)
    const times = [...log.matchAll(/(?:encoded|encoding done) in (\d+) ms/g)]
    if (times.length === 0) throw new SetupError(`llama-mtmd-cli printed ${log.slice(-300)}`)
    return times.reduce((sum, [, time]) => sum + Number(time), 0)
  }
  compare(
    'Encoding a picture, ms, beside llama-mtmd-cli',
    await interleave(7, ours, theirs),
    '1.0 or less'
  )
  await model.unload()
}
