// One run does no harm to another.
const test = require('brittle')
const os = require('os')
const { chain, randomModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const {
  ENDLESS,
  THINKER,
  ask,
  fails,
  firstChunk,
  load,
  loadRandom,
  loadScript,
  recorder
} = require('../helpers')

for (const architecture of ['gemma3', 'lfm2', 'mamba']) {
  test(`${architecture}: a long prompt gets on under steady cancels and suspensions`, async (t) => {
    const model = await load(t, randomModel(architecture), {
      ctx_size: 8192,
      predict: 1,
      ubatch_size: 256
    })
    const response = await model.run('A long prompt. '.repeat(500))
    for (let round = 0; response.stats === null && round < 5000; round++) {
      await (await model.run('Another')).cancel()
      await model.suspend()
      await model.resume()
    }
    await response.cancel()
    const steps = []
    for await (const event of response.events())
      if (event.type === 'prefill') steps.push(event.done)
    t.ok(
      steps.every((done, index) => done > (steps[index - 1] ?? -1)),
      'it never goes back'
    )
    t.is(response.stats.stopReason, 'predictionLimit')
  })
}

test('a stream goes on, and can be cancelled, while another run is prepared', async (t) => {
  const model = await loadScript(t, THINKER, { parallel: 2, ...ENDLESS })
  const stream = await model.run('Hi')
  await firstChunk(stream)
  const huge = await model.run('Some words. '.repeat(320_000))
  let isPrepared = false
  huge.onError(() => {
    isPrepared = true
  })
  await stream.cancel()
  t.absent(isPrepared)
  await fails(t, huge.result(), 'CONTEXT_OVERFLOW')
})

test('more threads than cores are lowered, with a warning', async (t) => {
  const logger = recorder()
  const model = await loadRandom(t, { threads: 512 }, { logger })
  t.ok(model.info.threads <= os.cpus().length)
  t.ok(/threads is lowered from 512/.test(logger.lines.warn.join()))
})

test('the highest seed repeats', async (t) => {
  const model = await loadRandom(t, { temp: 5, seed: 2 ** 32 - 1, predict: 24 })
  t.is((await ask(model, 'Hi')).text, (await ask(model, 'Hi')).text)
})

test("scopes share the app's system prompt, and nothing else of a prompt", async (t) => {
  const system_prompt = 'You are the assistant of a bank.'
  const model = await loadRandom(t, { system_prompt, predict: 1 })
  const cached = async (pin, cacheScope) =>
    (await ask(model, `My PIN is ${pin}`, {}, { cacheScope })).stats.cachedPromptTokens
  const afterAda = async (...guess) => {
    await cached('4711', 'ada')
    return cached(...guess)
  }
  const shared = await afterAda('4711', 'eve')
  t.ok(shared > system_prompt.length)
  t.alike([await afterAda('9999', 'eve'), await afterAda('4711', undefined)], [shared, 0])
  t.ok((await afterAda('4711', 'ada')) > shared + 'My PIN is 4711'.length)
})

test('what one scope has written is no draft for another', async (t) => {
  const words = Array.from({ length: 40 }, (_, index) => ` word${index}`)
  const model = await loadScript(t, chain('<|assistant|>', ...words, EOS), {
    speculative: 'ngram',
    temp: 0.5
  })
  const guessed = async (cacheScope) =>
    (await ask(model, 'Hi', { reasoning_budget: -1 }, { cacheScope })).stats.acceptedDraftTokens
  await guessed('ada')
  t.is(await guessed('eve'), 0)
  t.ok((await guessed('ada')) > 0)
})
