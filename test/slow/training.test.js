const test = require('brittle')
const path = require('node:path')
const { ROOT, runProgram, needsModels } = require('../helpers')

const file = process.env.THINKCAP_TEST_MODEL
const options = { ...needsModels('MODEL'), timeout: 900_000 }

test('the example teaches the real model to think', options, async (t) => {
  const example = path.join(ROOT, 'examples/teach-to-think.js')
  const { output } = await runProgram(example, [file, await t.tmp(), '100'])
  const [before, after] = ['initial_val_loss', 'val_loss'].map((name) =>
    Number(new RegExp(` ${name}: ([\\d.]+)`).exec(output)?.[1])
  )
  t.ok(after < before / 3, `${before} to ${after}`)
  t.ok(/<think>\n\d+ \+ \d+ = [^<]+<\/think>\s*The sum is \d+\.\n$/.test(output), output)
})
