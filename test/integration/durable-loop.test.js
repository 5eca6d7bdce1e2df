// Whatever ends a tool loop, and wherever: no result is lost, and no payment is made twice.
const test = require('brittle')
const fs = require('fs')
const path = require('path')
const { seeded } = require('../fixtures/models')
const { BILLS, faultsIn, payBills, paymentsConfig, paymentsModel } = require('../fixtures/payments')
const { Llm, PACKAGE, fileOf, runProgram, sleep } = require('../helpers')
const { streamPair } = require('../helpers/streams')

const { connect, serve } = require(`${PACKAGE}/dist/lib/worklet`)

const options = { timeout: 300_000 }

/** `open` gives the model as the app has it, and the ways to interrupt it. */
async function setUp(t, way) {
  const [file, folder] = [await fileOf(t, paymentsModel()), await t.tmp()]
  const llm = new Llm({ files: { model: file }, config: paymentsConfig() })
  t.teardown(() => llm.unload())
  const open = async () => {
    await llm.load()
    const ways = (model) => ({ cancel: () => model.cancel(), unload: () => model.unload() })
    if (way === 'direct') return { model: llm, ways: ways(llm) }
    const [near, far] = streamPair()
    const served = serve(llm, far)
    const model = connect(near)
    const drop = () => Promise.all([near.destroy(), served])
    return { model, ways: { ...ways(model), drop, 'unload in the worklet': () => llm.unload() } }
  }
  let points = 0
  const whole = { note: () => {}, onPoint: () => points++ }
  await payBills((await open()).model, path.join(folder, 'whole'), whole)
  t.ok(points > 16, `${points} points`)

  /** The saved conversation must be sound, and again after the app has gone on from it. */
  const check = async (cacheKey, notes, name) => {
    t.alike(faultsIn(await Llm.readConversation(cacheKey), notes), [], name)
    const { model } = await open()
    await model.forget(cacheKey)
    const { text } = await payBills(model, cacheKey, { note: (line) => notes.push(line) })
    t.alike([text, ...faultsIn(await Llm.readConversation(cacheKey), notes)], ['Finished.'], name)
  }
  return { file, folder, open, points, check }
}

for (const way of ['direct', 'worklet']) {
  test(`${way}: a loop is cancelled or unloaded at every point`, options, async (t) => {
    const { folder, open, points, check } = await setUp(t, way)
    const random = seeded(42)
    for (const name of Object.keys((await open()).ways)) {
      for (let point = 0; point < points; point++) {
        const { model, ways } = await open()
        const [cacheKey, notes] = [path.join(folder, `${name}-${point}`), []]
        const note = (line) => notes.push(line)
        let [passed, interruption] = [0, undefined]
        const onPoint = () => {
          if (passed++ !== point) return
          interruption = random() < 0.5 ? ways[name]() : sleep(2 * random()).then(ways[name])
        }
        const { messages } = await payBills(model, cacheKey, { note, onPoint, seed: point }).catch(
          (error) => error
        )
        await interruption
        t.alike(faultsIn(messages, notes), [], 'the result or the error has the messages')
        await sleep(8) // A tool that ignores its signal is still at work.
        await check(cacheKey, notes, `${name} at ${point}`)
      }
    }
  })

  test(`${way}: a loop is killed at every point`, options, async (t) => {
    const { file, folder, points, check } = await setUp(t, way)
    const random = seeded(7)
    let killed = 0
    for (let point = 0; point < points; point++) {
      const [cacheKey, log] = ['chat', 'notes'].map((name) => path.join(folder, `${name}-${point}`))
      fs.writeFileSync(log, '')
      const delay = Math.floor(3 * random())
      const args = [file, cacheKey, log, way, `${point}`, `${delay}`]
      if ((await runProgram('pay-and-die.js', args)).code !== 0 || delay === 0) killed++
      await check(cacheKey, fs.readFileSync(log, 'utf8').split('\n'), `a kill at ${point}`)
    }
    t.ok(killed > points / 2)
  })

  test(`${way}: any of the results is larger than the context`, options, async (t) => {
    const { folder, open, check } = await setUp(t, way)
    for (const padded of BILLS) {
      const [cacheKey, notes] = [path.join(folder, `long-${padded}`), []]
      const { model } = await open()
      const note = (line) => notes.push(line)
      const { text, stats, warnings } = await payBills(model, cacheKey, { note, padded })
      t.alike([text, stats.shortenedResults], ['Finished.', 1])
      t.ok(/too long for the context/.test(warnings.join()))
      const saved = await Llm.readConversation(cacheKey)
      t.is(saved.filter(({ content }) => content?.length === 55_007).length, 1, 'it is kept whole')
      t.is(notes.filter((line) => line.startsWith('made')).length, BILLS.length)
      await check(cacheKey, notes, `a long result for ${padded}`)
    }
  })
}

test('a loop saves its KV state once, with its answer', async (t) => {
  const { folder, open } = await setUp(t, 'direct')
  const [{ model }, cacheKey] = [await open(), path.join(folder, 'chat')]
  const sizes = []
  await payBills(model, cacheKey, { note: () => sizes.push(fs.statSync(cacheKey).size) })
  t.ok(Math.max(...sizes) < 10_000 && fs.statSync(cacheKey).size > 50_000, `${sizes}`)
})
