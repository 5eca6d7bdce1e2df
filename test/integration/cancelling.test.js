// A started run resolves and a waiting one rejects, however the cancel comes.
const test = require('brittle')
const path = require('path')
const {
  ENDLESS,
  THINKER,
  abortable,
  fails,
  firstChunk,
  loadRandom,
  loadScript,
  sleep
} = require('../helpers')

const outcomeOf = (response) =>
  response.result().then(
    ({ stats }) => stats.stopReason,
    (error) => error.code
  )

const WAYS = {
  'a signal': ({ signal }) => signal.abort(),
  "the batch's cancel": ({ batch }) => batch.cancel(),
  "the model's cancel": ({ model }) => model.cancel(),
  "each run's cancel": ({ runs }) => runs.map((run) => run.cancel())
}

for (const [name, cancel] of Object.entries(WAYS)) {
  test(`under ${name}, no waiting run takes a cancelled one's slot`, async (t) => {
    const model = await loadScript(t, THINKER, { parallel: 2, ...ENDLESS })
    for (const hasBegun of [false, true, false, true]) {
      const signal = abortable()
      const batch = await model.run(['a', 'b', 'c', 'd', 'e'], { signal })
      const runs = [...batch.responses.values()]
      if (hasBegun) await firstChunk(runs[1])
      cancel({ model, batch, runs, signal })
      t.alike(await Promise.all(runs.map(outcomeOf)), [
        ...['cancelled', 'cancelled'],
        ...['CANCELLED', 'CANCELLED', 'CANCELLED']
      ])
    }
  })
}

test("a conversation's later turns are cancelled before they start", async (t) => {
  const model = await loadScript(t, THINKER, { parallel: 2, ...ENDLESS })
  const [cacheKey, signal] = [path.join(await t.tmp(), 'chat'), abortable()]
  const runs = await Promise.all(['a', 'b'].map((each) => model.run(each, { cacheKey, signal })))
  signal.abort()
  t.alike(await Promise.all(runs.map(outcomeOf)), ['cancelled', 'CANCELLED'])
})

test('a cancel does not reach a run that comes after it', async (t) => {
  const model = await loadScript(t, THINKER, ENDLESS)
  const first = await model.run('a')
  model.cancel()
  const next = await model.run('b', { generationParams: { reasoning_budget: 1 } })
  t.alike(await Promise.all([first, next].map(outcomeOf)), ['cancelled', 'eos'])
})

test('a signal has one listener, however many runs follow it', async (t) => {
  const [model, signal] = [await loadRandom(t, { predict: 1 }), abortable()]
  const batch = await model.run(Array(20).fill('Hi'), { signal })
  t.is(signal.listeners.size, 1)
  await batch.await()
  t.is(signal.listeners.size, 0)
})

for (const action of ['cancel', 'suspend', 'unload']) {
  test(`${action}() stops a stream while another run is prepared`, async (t) => {
    const model = await loadScript(t, THINKER, { parallel: 2, ...ENDLESS })
    const stream = await model.run('Hi')
    await firstChunk(stream)
    const huge = await model.run('Some words. '.repeat(320_000))
    await sleep(0) // For the chunks that came while this thread handed the prompt over.
    let heard = 0
    stream.onUpdate(() => heard++)
    const before = heard
    await model[action]()
    if (action === 'suspend') await model.tokenize('This waits for that run to be prepared.')
    await fails(t, huge.result(), 'CONTEXT_OVERFLOW')
    t.ok(heard - before < 2000, `${heard - before} more chunks, where preparing lasts for 10,000`)
  })
}
