// npm start: sets everything up, and streams one answer.
const path = require('node:path')
const { readArguments } = require('./lib/arguments')
const { build } = require('./lib/build')
const { main, step, userPath } = require('./lib/shell')
const { ensureDefaultModel } = require('./models/default-model')

const USAGE = 'Usage: npm start -- [--budget TOKENS|auto] [--model FILE.gguf] ["question"]'

/** @param {string} text */
function dim(text) {
  return process.stdout.isTTY && !process.env.NO_COLOR ? `\x1b[2m${text}\x1b[0m` : text
}

/** @param {import('..').Response} response */
async function print(response) {
  let section = ''
  for await (const event of response.events()) {
    if (event.type !== 'reasoning' && event.type !== 'text') continue
    if (event.type !== section) {
      process.stdout.write(
        `${section && '\n\n'}${event.type === 'text' ? 'Answer' : 'Reasoning'}:\n`
      )
      section = event.type
    }
    process.stdout.write(event.type === 'text' ? event.text : dim(event.text))
  }
  const { stats } = await response.result()
  console.log('\n\nStats:')
  for (const [name, value] of Object.entries(stats)) {
    console.log(`  ${name.padEnd(21)}${typeof value === 'number' ? Math.round(value) : value}`)
  }
}

main(async () => {
  const { values, positionals } = readArguments(USAGE, {
    budget: { type: 'string', default: '128' },
    model: { type: 'string' },
    help: { type: 'boolean', short: 'h' }
  })
  if (values.help) return console.log(USAGE)
  const question = positionals.join(' ') || 'Is 391 prime?'
  build()
  const Llm = require('..')

  const chosen = values.model && userPath(values.model)
  const config = { reasoning_budget: values.budget }
  new Llm({ files: { model: 'any' }, config }) // A bad budget shows before any download.
  const { path: file, template } = chosen
    ? { path: chosen, template: undefined }
    : await ensureDefaultModel()

  const model = new Llm({ files: { model: file }, config: { ...config, chat_template: template } })
  await model.load()
  step(`${path.basename(file)} on ${model.info?.device}, with a budget of ${values.budget}`)
  if (!model.info?.reasoning)
    step("This model's template has no reasoning, so the budget does nothing.")
  console.log(`Question:\n${question}\n`)
  await print(await model.run(question))
  await model.unload()
})
