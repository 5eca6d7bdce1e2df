// Teaches a model that does not reason to add up step by step, in a block that it opens and closes.
// Ctrl-C pauses, and the same command goes on. docs/performance-tools.md has the results.
//
//   node examples/teach-to-think.js MODEL.gguf FOLDER [EXAMPLES]
const fs = require('node:fs')
const Llm = require('thinkcap')

const [file, folder, count = '500'] = process.argv.slice(2)
const config = { chat_template: `${__dirname}/templates/may-think.jinja`, temp: 0, predict: 160 }

let seed = 1
function random(below) {
  seed = (seed * 48271) % 2147483647
  return seed % below
}

function makeSum() {
  const terms = Array.from({ length: 3 + random(4) }, () => 2 + random(18))
  let total = terms[0]
  const steps = terms.slice(1).map((term) => {
    total += term
    return `${total - term} + ${term} = ${total}`
  })
  return { question: `What is ${terms.join(' + ')}?`, steps: steps.join('\n'), answer: total }
}

function chatOf({ question, steps, answer }) {
  const reply = { role: 'assistant', reasoning_content: steps, content: `The sum is ${answer}.` }
  return { messages: [{ role: 'user', content: question }, reply] }
}

function save(name, records) {
  fs.mkdirSync(folder, { recursive: true })
  fs.writeFileSync(`${folder}/${name}`, records.map((each) => JSON.stringify(each)).join('\n'))
  return `${folder}/${name}`
}

async function main() {
  const sums = new Map() // By question, so that none is in both files.
  while (sums.size < 200 + Number(count)) {
    const sum = makeSum()
    sums.set(sum.question, sum)
  }
  const training = [...sums.values()]
  const unseen = training.splice(0, 200).map(({ question, answer }) => ({ question, answer }))
  save('unseen.jsonl', unseen)

  const model = new Llm({ files: { model: file }, config })
  await model.load()
  const handle = await model.finetune({
    trainDatasetDir: save('training.jsonl', training.map(chatOf)),
    validation: { type: 'split' },
    outputParametersDir: folder,
    checkpointSaveDir: folder,
    assistantLossOnly: true,
    learningRate: 5e-4,
    warmupRatio: 0.03
  })
  process.once('SIGINT', () => model.pause())
  handle.on('stats', ({ is_train, global_steps: step, loss, eta_ms }) => {
    if (!is_train || step % 50 !== 0) return
    console.log(`step ${step}: loss ${loss.toFixed(3)}, ${Math.round(eta_ms / 1000)} s left`)
  })
  const { status, path: lora, stats } = await handle.await()
  await model.unload()
  console.log(status, stats)
  if (status === 'PAUSED') return

  const taught = new Llm({ files: { model: file }, config: { ...config, lora } })
  await taught.load()
  console.log(unseen[0].question)
  console.log((await (await taught.run(unseen[0].question)).await()).join(''))
  await taught.unload()
}

main()
