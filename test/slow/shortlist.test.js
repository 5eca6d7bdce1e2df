// Models whose output layer is large enough for a coarse copy. Asking for logprobs makes a run
// read all of the layer's rows, so its text is the one to expect.
const test = require('brittle')
const { ensureShape } = require('../../bench/lib/shapes')
const { ask, load, recorder } = require('../helpers')

const SIZE = { isTied: true, width: 512, hidden: 4096, heads: 4, kvHeads: 2, headSize: 128 }
const SHAPES = {
  qwen3: { layers: 10, vocabulary: 48003 },
  qwen35: { layers: 10, vocabulary: 48000, interval: 2, stateHeads: 4, stateSize: 128 },
  gemma4: {
    layers: 10,
    vocabulary: 48000,
    windowHeadSize: 128,
    window: 32,
    tableWidth: 256,
    attending: [3, 7, 9]
  }
}

const hasCopy = (logger) => /coarse copy of the output layer/.test(logger.lines.info.join())

for (const [architecture, size] of Object.entries(SHAPES)) {
  test(`${architecture}: a shortlist changes no text, with drafts and in parallel`, async (t) => {
    const file = ensureShape(`${architecture}-listed`, {
      architecture,
      size: { ...SIZE, ...size },
      type: 'q4_K',
      others: [[/^token_embd/, 'q6_K']]
    })
    const logger = recorder()
    const config = { reasoning_budget: -1, predict: 100, parallel: 3, ctx_size: 768, verbosity: 2 }
    const model = await load(t, file, config, { logger })
    t.ok(hasCopy(logger))
    const textOf = async (params) => (await ask(model, 'Once', params)).text
    const kinds = [{ temp: 0 }, { temp: 1, seed: 1 }, { temp: 1, seed: 2, top_k: 3 }]
    for (const params of kinds) {
      const expected = await textOf({ ...params, logprobs: 0 })
      t.ok(expected.length > 90)
      t.is(await textOf(params), expected)
    }
    const together = (more) => Promise.all(kinds.map((each) => textOf({ ...each, ...more })))
    t.alike(await together({}), await together({ logprobs: 0 }))
  })
}

test('a model whose output layer is a small share of it gets no copy', async (t) => {
  const size = { ...SIZE, layers: 40, vocabulary: 48000 }
  const others = [[/^token_embd/, 'q6_K']]
  const file = ensureShape('qwen3-unlisted', { architecture: 'qwen3', size, type: 'q4_K', others })
  const logger = recorder()
  await load(t, file, { verbosity: 2 }, { logger })
  t.ok(logger.lines.info.length > 0)
  t.absent(hasCopy(logger))
})
