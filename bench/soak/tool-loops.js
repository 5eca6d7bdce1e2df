const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const path = require('node:path')
const { programOf, report } = require('./watch')

const KILLS = 200
const POINTS = 24

/** @param {string} folder */
module.exports = async function toolLoops(folder) {
  const Llm = require('../..')
  const { ROOT } = require('../../scripts/lib/shell')
  const { writeModel } = require(path.join(ROOT, 'test/fixtures/models'))
  const payments = require(path.join(ROOT, 'test/fixtures/payments'))
  const file = writeModel(path.join(folder, 'payments.gguf'), payments.paymentsModel())
  const model = new Llm({ files: { model: file }, config: payments.paymentsConfig() })
  await model.load()
  const faults = []
  let interrupted = 0
  for (let round = 0; round < KILLS; round++) {
    const [cacheKey, log] = [`${folder}/loop-${round}`, `${folder}/payments-${round}`]
    fs.writeFileSync(log, '')
    const when = [Math.floor(POINTS * Math.random()), 5 * Math.random()].map(String)
    const way = round % 2 === 0 ? 'direct' : 'worklet'
    const args = [programOf('pay-and-die'), file, cacheKey, log, way, ...when]
    await once(spawn(process.execPath, args, { stdio: 'inherit' }), 'close')
    const notes = fs.readFileSync(log, 'utf8').split('\n')
    const note = (/** @type {string} */ line) => notes.push(line)
    const { unknownCalls } = await payments.payBills(model, cacheKey, { note })
    if (unknownCalls.length > 0) interrupted++
    faults.push(...payments.faultsIn(await Llm.readConversation(cacheKey), notes))
    await model.forget(cacheKey)
  }
  await model.unload()
  report(
    faults.length === 0 && interrupted > 0,
    `${KILLS} kills in a tool loop, ${interrupted} while a tool ran: ${faults.join(', ') || 'nothing lost or paid twice'}`
  )
}
