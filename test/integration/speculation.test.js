const test = require('brittle')
const { MODELS_WITH_HEADS, chain, randomModel, scriptedModel } = require('../fixtures/models')
const { TEMPLATES } = require('../fixtures/vocabulary')
const {
  EXACT,
  Llm,
  THINKER,
  ask,
  fails,
  fileOf,
  load,
  loadScript,
  recorder
} = require('../helpers')

const SETTINGS = { reasoning_budget: -1, ...EXACT, chat_template: TEMPLATES.opened, predict: 300 }

async function withDraft(t, model, draft, config) {
  const files = { model: await fileOf(t, model), draftModel: await fileOf(t, draft) }
  return load(t, files.model, { ...SETTINGS, ...config }, { files })
}

test('n-grams guess a repeating thought, and the budget holds', async (t) => {
  const model = await loadScript(t, THINKER, {
    speculative: ' N-gram',
    reasoning_budget_message: false
  })
  t.is(model.info.speculative, 'ngram')
  const { reasoning, text, stats } = await ask(model, 'Hi', { reasoning_budget: 101 })
  t.alike([reasoning, text], [`${'ab'.repeat(50)}a`, 'Forty-two.'])
  t.ok(stats.acceptedDraftTokens > 70)
})

for (const architecture of ['llama', 'gemma3']) {
  test(`${architecture}: a draft model, right or wrong, changes no text`, async (t) => {
    const target = randomModel(architecture)
    const params = { temp: 0.3, seed: 5 }
    const plain = await load(t, target, { ...SETTINGS, speculative: 'off' })
    const expected = await ask(plain, 'Hi', params)
    t.alike([plain.info.speculative, expected.stats.draftTokens], ['off', 0])

    // The same weights, but greedy: right often, and not always.
    const twin = await withDraft(t, target, target)
    const { reasoning, stats } = await ask(twin, 'Hi', params)
    t.alike([twin.info.speculative, reasoning], ['draft', expected.reasoning])
    t.ok(stats.acceptedDraftTokens > 0 && stats.acceptedDraftTokens < stats.draftTokens)

    const unrelatedDraft = await withDraft(t, target, randomModel('llama', { seed: 2 }))
    const wasted = await ask(unrelatedDraft, 'Hi', params)
    t.is(wasted.reasoning, expected.reasoning)
    t.ok(wasted.stats.draftTokens < 20)
  })
}

for (const architecture of ['qwen35', 'lfm2', 'lfm2moe']) {
  test(`${architecture}: a hybrid takes wrong drafts back, alone and in parallel`, async (t) => {
    const settings = { ...SETTINGS, temp: 0.3, seed: 5, logit_bias: { a: 6, b: 6 } }
    const resultsOn = async (config) => {
      const model = await load(t, randomModel(architecture), { ...settings, ...config })
      const chat = async (cacheKey, index) => {
        await ask(model, cacheKey, { predict: 200 - 150 * (index % 2) }, { cacheKey })
        return ask(model, 'More', { predict: 200 - 150 * (index % 2) }, { cacheKey })
      }
      return Promise.all(['one', 'two', 'three'].map(chat))
    }
    const expected = (await resultsOn({ speculative: 'off' })).map(({ reasoning }) => reasoning)
    for (const parallel of [1, 3]) {
      const results = await resultsOn({ parallel })
      t.alike(
        results.map(({ reasoning }) => reasoning),
        expected
      )
      const total = (key) => results.reduce((sum, { stats }) => sum + stats[key], 0)
      t.ok(
        parallel > 1 ||
          (total('acceptedDraftTokens') > 0 && total('acceptedDraftTokens') < total('draftTokens'))
      )
    }
  })
}

for (const [architecture, sources] of Object.entries(MODELS_WITH_HEADS)) {
  test(`${architecture}: a head for multi-token prediction drafts, and changes no text`, async (t) => {
    const files = {}
    for (const [key, source] of Object.entries(sources())) files[key] = await fileOf(t, source)
    const loaded = (config) =>
      load(t, files.model, { ...SETTINGS, temp: 1, seed: 5, ...config }, { files })
    const [plain, drafting] = [await loaded({ speculative: 'off' }), await loaded({ parallel: 2 })]
    t.alike([plain.info.speculative, drafting.info.speculative], ['off', 'mtp'])
    for (const prompt of ['Hi', 'A long prompt. '.repeat(50)]) {
      const [expected, found] = [await ask(plain, prompt), await ask(drafting, prompt)]
      t.is(found.reasoning, expected.reasoning)
      t.ok(found.stats.draftTokens < 60, 'a useless head is soon left alone')
    }
  })
}

test('a head needs its own model', async (t) => {
  const { draftModel } = MODELS_WITH_HEADS.gemma4()
  await fails(t, load(t, draftModel), 'MODEL_LOAD_FAILED', /files\.draftModel/)
  await fails(
    t,
    withDraft(t, randomModel('llama'), draftModel),
    'MODEL_LOAD_FAILED',
    /another model/
  )
  const logger = recorder()
  await load(t, randomModel('llama'), { speculative: 'mtp' }, { logger })
  t.ok(/no head/.test(logger.lines.warn.join()))
})

test('parallel runs are drafted for together, and a conversation goes on', async (t) => {
  const target = randomModel('llama')
  const models = [
    await load(t, target, { ...SETTINGS, speculative: 'off' }),
    await withDraft(t, target, target, { parallel: 2 })
  ]
  const [plain, drafted] = await Promise.all(
    models.map(async (model) => {
      const chat = async (cacheKey) => {
        await ask(model, cacheKey, {}, { cacheKey })
        return ask(model, 'More', {}, { cacheKey })
      }
      return Promise.all(['one', 'another'].map(chat))
    })
  )
  for (const [index, { reasoning, stats }] of drafted.entries()) {
    t.is(reasoning, plain[index].reasoning)
    t.ok(stats.acceptedDraftTokens > 100)
  }
})

test('a recurrent model runs without speculation, and says so', async (t) => {
  const logger = recorder()
  const model = await load(
    t,
    randomModel('mamba'),
    { ...SETTINGS, speculative: 'ngram' },
    { logger }
  )
  t.is(model.info.speculative, 'off')
  t.ok(/Speculation is off/.test(logger.lines.warn.join()))
  t.is((await ask(model, 'Hi')).stats.draftTokens, 0)
})

test('n-grams are the default, and a recurrent model does without them quietly', async (t) => {
  const model = await loadScript(t, THINKER)
  t.is(model.info.speculative, 'ngram')
  t.ok((await ask(model, 'Hi', { reasoning_budget: 101 })).stats.acceptedDraftTokens > 20)

  const logger = recorder()
  const recurrent = await load(t, randomModel('mamba'), SETTINGS, { logger })
  t.is(recurrent.info.speculative, 'off')
  t.absent(/Speculation/.test(logger.lines.warn.join()))
})

test('a draft model that cannot serve is refused, with the reason', async (t) => {
  const target = randomModel('llama')
  const foreign = scriptedModel(chain(...Array.from({ length: 40 }, (_, i) => `word${i}`)))
  await fails(t, withDraft(t, target, foreign), 'MODEL_LOAD_FAILED', /draftModel: it shares only/)
  await fails(t, withDraft(t, target, randomModel('mamba')), 'MODEL_LOAD_FAILED', /recurrent/)
  const files = { model: await fileOf(t, target), draftModel: 'missing.gguf' }
  await fails(t, load(t, files.model, {}, { files }), 'MODEL_LOAD_FAILED', /missing\.gguf/)
  t.is((await load(t, files.model, { speculative: false }, { files })).info.speculative, 'off')

  const make = (files, speculative) => () => new Llm({ files, config: { speculative } })
  await fails(t, make(files, 'ngram'), 'INVALID_ARGUMENT', /both/)
  await fails(t, make({ model: 'a' }, 'draft'), 'INVALID_ARGUMENT', /files\.draftModel/)
  await fails(t, make({ model: 'a' }, true), 'INVALID_ARGUMENT', /'off', 'ngram', 'draft' or 'mtp'/)
})
