const test = require('brittle')
const {
  ENDLESS,
  THINKER,
  ask,
  collect,
  fails,
  firstChunk,
  loadRandom,
  loadScript,
  sleep
} = require('../helpers')

const PROMPTS = ['one', 'two two', 'three '.repeat(40), 'four', 'five', 'six']

test('runs that share steps, or wait for a slot, write what they would alone', async (t) => {
  const [alone, together] = [await loadRandom(t), await loadRandom(t, { parallel: 4 })]
  const runAll = (model) =>
    Promise.all(
      PROMPTS.map(async (prompt, i) => (await ask(model, prompt, { predict: 4 + 2 * i })).text)
    )
  const expected = await runAll(alone)
  t.is(new Set(expected.map((text) => text.slice(0, 4))).size > 1, true)
  t.alike(await runAll(together), expected)
})

test('a batch gives chunks by id and outputs in input order, each under its own budget', async (t) => {
  const model = await loadScript(t, THINKER, { parallel: 2 })
  const batch = await model.run(
    [
      { id: 'long', prompt: 'Hi', runOptions: { generationParams: { reasoning_budget: 9 } } },
      [{ role: 'user', content: 'Hi' }],
      'Hi'
    ],
    { generationParams: { reasoning_budget: 1 } }
  )
  const outputs = [
    { id: 'long', output: '<think>ababababa</think>Forty-two.' },
    { id: '1', output: '<think>a</think>Forty-two.' },
    { id: '2', output: '<think>a</think>Forty-two.' }
  ]
  const chunks = await collect(batch)
  t.alike(await batch.await(), outputs)
  for (const { id, output } of outputs) {
    t.is(chunks.flatMap((each) => (each.id === id ? each.chunk : [])).join(''), output)
  }
  t.alike(
    (await batch.result()).map(({ stats }) => stats.reasoningTokens),
    [9, 1, 1]
  )
  await fails(
    t,
    model.run([
      { id: 'a', prompt: 'x' },
      { id: 'a', prompt: 'y' }
    ]),
    'INVALID_ARGUMENT',
    /id 'a'/
  )
})

test('one failure in a batch leaves the other runs whole', async (t) => {
  const model = await loadScript(t, THINKER, { ctx_size: 64, reasoning_budget: 1 })
  const batch = await model.run(['x'.repeat(100), 'Hi'])
  await fails(t, batch.await(), 'CONTEXT_OVERFLOW')
  t.is((await batch.responses.get('1').result()).text, 'Forty-two.')
})

test('cancelling one run leaves the others, and frees its slot', async (t) => {
  const model = await loadScript(t, THINKER, { parallel: 2, ...ENDLESS })
  const [first, second, third, fourth] = await Promise.all(
    PROMPTS.slice(0, 4).map((each) => model.run(each))
  )
  await fourth.cancel()
  await fails(t, fourth.result(), 'CANCELLED')
  await first.cancel()
  await firstChunk(third)
  for (const response of [second, third]) {
    await response.finishReasoning()
    t.is((await response.result()).text, 'Forty-two.')
  }
})

test('rejectWhenBusy refuses a run that would wait', async (t) => {
  const model = await loadScript(
    t,
    THINKER,
    { parallel: 2, ...ENDLESS },
    { opts: { rejectWhenBusy: true } }
  )
  await Promise.all([model.run('one'), model.run('two')])
  await fails(t, model.run('three'), 'RUN_BUSY')
  await model.run('three', { rejectWhenBusy: false })
  await model.cancel()
  t.is((await ask(model, 'Hi', { reasoning_budget: 1 })).text, 'Forty-two.')
})

test('a suspended model decodes nothing, and then writes the same text', async (t) => {
  const model = await loadRandom(t, { predict: 3000, temp: 1, seed: 7 })
  const expected = await (await model.run('Hi')).await()
  const response = await model.run('Hi')
  let heard = 0
  await firstChunk(response.onUpdate(() => heard++))
  await model.suspend()
  const before = heard
  const waiting = await model.run('Later', { generationParams: { predict: 1 } })
  await sleep(100)
  t.alike([heard, waiting.stats], [before, null])
  t.is((await model.tokenize('ab')).length, 2, 'it still answers questions')
  await model.resume()
  t.alike(await response.await(), expected)
  t.is((await waiting.result()).stats.generatedTokens, 1)
})

test('a suspended model can be cancelled and unloaded', async (t) => {
  const model = await loadScript(t, THINKER)
  await model.suspend()
  const [first, second] = [await model.run('Hi'), await model.run('Hi')]
  await first.cancel()
  await model.unload()
  for (const response of [first, second]) await fails(t, response.result(), 'CANCELLED')
})
