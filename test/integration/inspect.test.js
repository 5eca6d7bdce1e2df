// What can be asked without loading a model.
const test = require('brittle')
const fs = require('fs')
const path = require('path')
const { randomAdapter, randomProjector } = require('../fixtures/attachments')
const { changed, randomModel } = require('../fixtures/models')
const {
  BRIEF,
  EMBEDDERS,
  Llm,
  ask,
  fails,
  fileOf,
  load,
  loadScript,
  needsEmbedders
} = require('../helpers')

const config = { device: 'cpu' }

test('inspect gives the facts that a load does', async (t) => {
  for (const architecture of ['llama', 'lfm2', 'gemma3']) {
    const file = await fileOf(t, randomModel(architecture))
    const { kind, memory, ...facts } = await Llm.inspect(file, { config })
    const { info } = await load(t, file)
    t.alike(facts, Object.fromEntries(Object.keys(facts).map((key) => [key, info[key]])))
    t.ok(kind === 'chat' && memory.fits && memory.needed > facts.bytes)
  }
})

test('the estimate grows by the cache of each token, until it does not fit', async (t) => {
  const file = await fileOf(t, randomModel('llama', { layers: 16 }))
  const memoryAt = async (ctx_size) =>
    (await Llm.inspect(file, { config: { ...config, ctx_size, ubatch_size: 8 } })).memory
  const perToken = ((await memoryAt(8192)).needed - (await memoryAt(4096)).needed) / 4096
  const cache = 16 * 2 * 64 * 2
  t.ok(perToken >= cache && perToken < 1.1 * cache, `${perToken}`)
  const huge = await memoryAt(2 ** 24)
  t.is(huge.fits, huge.available > 2 ** 24 * perToken)
})

test('inspect tells other kinds of file apart', async (t) => {
  const unknown = changed(randomModel('llama'), { 'general.architecture': ['string', 'future'] })
  for (const [source, kind] of [
    [randomProjector('gemma3'), 'projector'],
    [randomAdapter(), 'adapter'],
    [unknown, 'other']
  ]) {
    t.is((await Llm.inspect(await fileOf(t, source), { config })).kind, kind)
  }
})

test('inspect knows embedding models and rerankers', needsEmbedders, async (t) => {
  t.is((await Llm.inspect(EMBEDDERS.embedder, { config })).kind, 'embedding')
  t.is((await Llm.inspect(EMBEDDERS.reranker, { config })).kind, 'reranker')
})

test('a failed load has a reason', async (t) => {
  const cut = await fileOf(t, randomModel('llama'))
  fs.writeFileSync(cut, fs.readFileSync(cut).subarray(0, -100))
  const unknown = changed(randomModel('llama'), { 'general.architecture': ['string', 'future'] })
  const reasonOf = (promise) => promise.catch((error) => `${error.code} ${error.reason}`)
  for (const [file, reason] of [
    [`${cut}.missing`, 'not-found'],
    [cut, 'damaged'],
    [await fileOf(t, unknown), 'unsupported'],
    [await fileOf(t, randomAdapter()), 'unsupported']
  ]) {
    t.is(await reasonOf(load(t, file)), `MODEL_LOAD_FAILED ${reason}`)
  }
  t.is(await reasonOf(Llm.inspect(cut)), 'MODEL_LOAD_FAILED damaged')
})

test('a saved conversation can be read without a model', async (t) => {
  const cacheKey = path.join(await t.tmp(), 'chat')
  t.alike(await Llm.readConversation(cacheKey), [])
  const model = await loadScript(t, BRIEF)
  const { message } = await ask(model, 'Hi', {}, { cacheKey, saveCacheToDisk: true })
  await model.unload()
  t.alike(await Llm.readConversation(cacheKey), [{ role: 'user', content: 'Hi' }, message])
  fs.writeFileSync(cacheKey, 'Not a conversation, but a note of some length.')
  await fails(t, Llm.readConversation(cacheKey), 'CACHE_FAILED')
})
