// When Vulkan compiles its shaders, as vulkan-layer.c counts them. Node only.
const test = require('brittle')
const path = require('node:path')
const { randomModel } = require('../fixtures/models')
const { PACKAGE, fileOf } = require('../helpers')
const { exec } = require('../helpers/processes')

const options = { skip: process.env.THINKCAP_TEST_BACKEND !== 'vulkan', timeout: 1_800_000 }

for (const architecture of ['llama', 'gemma3', 'lfm2']) {
  test(
    `${architecture}: every shader is compiled under the load's progress`,
    options,
    async (t) => {
      const file = await fileOf(t, randomModel(architecture))
      const env = { THINKCAP_TEST_COMPILES: path.join(await t.tmp(), 'compiles') }
      const program = path.join(PACKAGE, 'test/fixtures/programs/shaders.js')
      const { stdout } = await exec([process.execPath, program, file], { env })
      const { atFullProgress, inLoad, inRuns } = JSON.parse(stdout)
      t.ok(inLoad > 0, `${inLoad} shaders`)
      t.alike([atFullProgress, inRuns], [inLoad, 0])
    }
  )
}
