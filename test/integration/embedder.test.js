// On all-MiniLM-L6-v2 and ms-marco-MiniLM-L6-v2, against what Transformers makes of the same texts.
const test = require('brittle')
const reference = require('../fixtures/minilm-reference.json')
const { randomModel } = require('../fixtures/models')
const {
  EMBEDDERS,
  Llm,
  abortable,
  fails,
  fileOf,
  load,
  loadEmbedder,
  needsEmbedders
} = require('../helpers')

const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0)
const MANY = Array(2000).fill('A sentence that takes a moment to evaluate.')

test('vectors agree with the reference, alone and in a batch', needsEmbedders, async (t) => {
  const embedder = await loadEmbedder(t, 'embedder')
  const { dimensions, pooling, contextSize, architecture } = embedder.info
  t.alike([dimensions, pooling, contextSize, architecture], [384, 'mean', 512, 'bert'])
  const together = await embedder.embed(reference.texts)
  const alone = await Promise.all(reference.texts.map((text) => embedder.embed([text])))
  for (const [index, vector] of together.entries()) {
    const cosine = dot(vector, reference.vectors[index].split(' ').map(Number))
    t.ok(vector instanceof Float32Array && Math.abs(dot(vector, vector) - 1) < 1e-5)
    t.ok(cosine > 0.999 && dot(vector, alone[index][0]) > 0.9995, `${cosine}`)
  }
  t.alike(await embedder.embed([]), [])
  t.is(
    (await embedder.rank(reference.query, reference.documents))[0].index,
    1,
    'it ranks by cosine'
  )
})

// test/native/text-test.cpp compares the tokens themselves.
test("texts in many scripts have as many tokens as the makers'", needsEmbedders, async (t) => {
  const embedder = await loadEmbedder(t, 'embedder')
  for (const [language, text] of Object.entries(require('../fixtures/languages.json'))) {
    const expected = require('../fixtures/tokens-reference.json').embedder[language].split(' ')
    await embedder.embed([text], {
      onTokens: (count) => t.is(count, expected.length + 2, language)
    })
  }
  t.ok(dot(...(await embedder.embed(['사과', '시계']))) < 0.95, 'two Korean words differ')
})

test("a reranker's scores and order agree with the reference", needsEmbedders, async (t) => {
  const reranker = await loadEmbedder(t, 'reranker')
  const { query, documents, scores } = reference
  const ranked = await reranker.rank(query, documents)
  t.alike(
    ranked.map(({ index }) => index),
    [...scores.keys()].sort((a, b) => scores[b] - scores[a])
  )
  for (const { index, score } of ranked) t.ok(Math.abs(score - scores[index]) < 0.02, `${score}`)
  await fails(t, reranker.embed(['a']), 'UNSUPPORTED', /reranker/)
  const long = 'word '.repeat(600)
  await fails(t, reranker.rank(long, ['a']), 'CONTEXT_OVERFLOW', /with the query/)
  t.is((await reranker.rank(long, [long, 'a'], { truncate: true })).length, 2)
})

test(
  'a long text is refused or truncated, and markup in a text stays text',
  needsEmbedders,
  async (t) => {
    const embedder = await loadEmbedder(t, 'embedder', { ctx_size: 32 })
    await fails(
      t,
      embedder.embed(['a', 'word '.repeat(31)]),
      'CONTEXT_OVERFLOW',
      /Text 1 has 33 tokens/
    )
    const [cut, whole] = await embedder.embed(['word '.repeat(99), 'word '.repeat(30)], {
      truncate: true
    })
    t.alike(cut, whole)
    let count
    await embedder.embed(['[SEP]'], { onTokens: (tokens) => (count = tokens) })
    t.is(count, 5)
    await fails(t, embedder.embed('a'), 'INVALID_ARGUMENT', /a list of strings/)
    await fails(t, embedder.embed(['a', 1]), 'INVALID_ARGUMENT', /texts\[1\]/)
    await fails(t, embedder.embed(Array(10_001).fill('')), 'LIMIT_EXCEEDED')
  }
)

test(
  'a call does not wait for a long one, and a cancel reaches only its own',
  needsEmbedders,
  async (t) => {
    const embedder = await loadEmbedder(t, 'embedder')
    const signal = abortable()
    const long = fails(t, embedder.embed(MANY, { signal }), 'CANCELLED')
    t.is((await embedder.embed(['Short'])).length, 1)
    const other = embedder.embed(MANY.slice(0, 50))
    signal.abort()
    await long
    t.is((await other).length, 50)
    t.is(signal.listeners.size, 0)

    await embedder.suspend()
    const held = embedder.embed(['Later'])
    await embedder.resume()
    t.is((await held).length, 1)
    await Promise.all([fails(t, embedder.embed(MANY), 'CANCELLED'), embedder.unload()])
    await fails(t, embedder.embed(['a']), 'NOT_LOADED')
  }
)

test('a BERT reranker without its pooler is refused, as its scores would be wrong', async (t) => {
  const { metadata, tensors } = randomModel('llama')
  const file = await fileOf(t, {
    metadata: { ...metadata, 'general.architecture': ['string', 'bert'] },
    tensors: [...tensors, { ...tensors[1], name: 'cls.output.weight' }]
  })
  const reranker = new Llm.Embedder({ files: { model: file } })
  await fails(t, reranker.load(), 'MODEL_LOAD_FAILED', /pooler.*scores would be wrong/)
})

test('each class refuses the models of the other', needsEmbedders, async (t) => {
  await fails(t, load(t, EMBEDDERS.embedder), 'MODEL_LOAD_FAILED', /Embedder/)
  await fails(t, loadEmbedder(t, 'embedder', { ctx_size: 513 }), 'INVALID_ARGUMENT', /at most 512/)
  const files = { model: await fileOf(t, randomModel('llama')) }
  await fails(t, new Llm.Embedder({ files }).load(), 'MODEL_LOAD_FAILED', /chat model.*pooling/)
})

for (const architecture of ['llama', 'gemma3', 'lfm2']) {
  test(`${architecture}: a decoder gives vectors if it is told how to pool`, async (t) => {
    const files = { model: await fileOf(t, randomModel(architecture)) }
    const embedder = new Llm.Embedder({ files, config: { device: 'cpu', pooling: 'last' } })
    t.teardown(() => embedder.unload())
    await embedder.load()
    const [first, second] = await embedder.embed(['One text', 'Another text'])
    const [again] = await embedder.embed(['Another text'])
    t.ok(dot(second, again) > 0.999 && dot(first, second) < 0.999)
    await fails(t, embedder.embed(['']), 'INVALID_ARGUMENT', /empty/)
  })
}
