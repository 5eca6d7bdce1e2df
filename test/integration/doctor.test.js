const test = require('brittle')
const path = require('path')
const { randomModel } = require('../fixtures/models')
const { Llm, fails, fileOf } = require('../helpers')

const options = { timeout: 600_000 }

test('the doctor times the CPU, and runs a model on it', options, async (t) => {
  const model = await fileOf(t, randomModel('llama'))
  const { devices, report } = await Llm.doctor({ model, config: { threads: 1 } })
  const { device, check, gigabytesPerSecond, gigaflops, trial } = devices.at(-1)
  t.alike([device.backend, check], ['cpu', null])
  t.ok(gigabytesPerSecond > 0 && gigaflops > 0 && trial.tokensPerSecond > 0)
  t.ok(device.freeMemory < device.memory)
  t.ok(report.includes(`cpu: ${device.name}`) && report.includes(JSON.stringify(trial.text)))
})

test("the doctor's report names a missing model, but not its folder", options, async (t) => {
  const folder = path.join(await t.tmp(), 'Ada Lovelace')
  const { report } = await Llm.doctor({ model: path.join(folder, 'gone.gguf') })
  t.ok(/does not run: .*gone\.gguf/.test(report), report)
  t.absent(/Ada|Lovelace/.test(report))
  await fails(t, () => Llm.doctor({ modle: 'a.gguf' }), 'INVALID_ARGUMENT', /modle/)
})
