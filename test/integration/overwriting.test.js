// A loaded model's file is written over in place, as `cp` does.
const test = require('brittle')
const fs = require('fs')
const os = require('os')
const { randomModel } = require('../fixtures/models')
const { ask, fails, fileOf, load } = require('../helpers')

const config = { predict: 12, reasoning_budget: 0 }
const textOf = async (model, prompt) => (await ask(model, prompt)).text

test('the old model goes on', async (t) => {
  const file = await fileOf(t, randomModel('llama'))
  const expected = await textOf(await load(t, randomModel('llama'), config), 'Hi')
  const other = fs.readFileSync(await fileOf(t, randomModel('llama', { seed: 2 })))
  for (const bytes of [other, '']) {
    const model = await load(t, file, config)
    const original = fs.readFileSync(file)
    fs.writeFileSync(file, bytes)
    t.is(await textOf(model, 'Hi'), expected)
    fs.writeFileSync(file, original)
  }
})

test('a model that reads a table from its file says so, and can be loaded again', {
  skip: os.platform() === 'win32' // It refuses the write.
}, async (t) => {
  const [file, other] = [
    await fileOf(t, randomModel('gemma4')),
    await fileOf(t, randomModel('gemma4', { seed: 2 }))
  ]
  const mapped = async (path) => {
    const model = await load(t, path, { ...config, load_mode: 'mmap' })
    const text = await textOf(model, 'Hi')
    await model.unload()
    return text
  }
  const [before, after] = [await mapped(file), await mapped(other)]
  t.not(before, after)

  const model = await load(t, file, config)
  t.is(await textOf(model, 'Hi'), before)
  fs.writeFileSync(file, fs.readFileSync(other))
  await fails(t, ask(model, 'Hi'), 'BACKEND_FAILED', /was overwritten/)
  await model.load()
  t.is(await textOf(model, 'Hi'), after)

  fs.copyFileSync(other, `${file}.new`)
  fs.renameSync(`${file}.new`, file)
  t.is(await textOf(model, 'Hi'), after, 'a rename leaves the loaded file as it is')

  const truncated = await load(t, other, config)
  fs.writeFileSync(other, '')
  await fails(t, ask(truncated, 'Hi'), 'BACKEND_FAILED', /was overwritten/)
})
