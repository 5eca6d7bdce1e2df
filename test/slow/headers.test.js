// A header with a wrong size runs or gives an error. It neither aborts nor hangs.
const test = require('brittle')
const path = require('node:path')
const { NAMES } = require('../fixtures/architectures')
const { runProgram } = require('../helpers')

// A head for multi-token prediction does not load alone.
for (const name of NAMES.filter((each) => each !== 'gemma4-assistant')) {
  test(`no wrong size in the header of ${name} crashes`, { timeout: 120_000 }, async (t) => {
    const file = path.join(await t.tmp(), 'model.gguf')
    const { output } = await runProgram('wrong-sizes.js', [file, name])
    t.is(output.trim().split('\n').at(-1), 'done')
  })
}
