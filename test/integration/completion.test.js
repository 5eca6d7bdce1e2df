// `complete`, and log probabilities.
const test = require('brittle')
const { chain, scriptedModel } = require('../fixtures/models')
const { EOS, vocabulary } = require('../fixtures/vocabulary')
const { BRIEF, ask, fails, load, loadRandom, loadScript } = require('../helpers')

const complete = async (model, ...args) => (await model.complete(...args)).result()
const sizeOf = ({ stats }) => stats.promptTokens + stats.cachedPromptTokens

test('complete goes on from the text alone, and finds no reasoning in it', async (t) => {
  const model = await loadScript(
    t,
    { ...BRIEF, ...chain('x', ' ', 'y', EOS) },
    { system_prompt: 'Unused' }
  )
  const plain = await complete(model, 'wx')
  t.alike([plain.text, sizeOf(plain), plain.warnings], [' y', 2, []])
  t.is((await complete(model, '<|assistant|>')).text, '', "a control token's name is text")
  const special = await complete(model, '<|assistant|>', {
    special: true,
    generationParams: { reasoning_budget: 0 }
  })
  t.alike([special.text, special.reasoning], ['<think>Hmm.</think>Forty-two.', ''])
  t.ok(/reasoning_budget does nothing/.test(special.warnings[0]))
  t.is((await complete(model, 'x', { generationParams: { grammar: 'root ::= "no"' } })).text, 'no')
  await fails(t, complete(model, ''), 'INVALID_ARGUMENT', /nothing to evaluate/)
  await fails(t, complete(model, ['x']), 'INVALID_ARGUMENT', /a token id/)
  await fails(t, complete(model, 'x', { suffix: 'z' }), 'UNSUPPORTED', /middle/)
})

test('complete fills in the middle', async (t) => {
  const script = chain('<P>', '<S>', '<M>', 'm', EOS)
  const { idOf } = vocabulary(Object.entries(script).flat())
  const ids = Object.entries({ pre: '<P>', suf: '<S>', mid: '<M>' })
  const metadata = Object.fromEntries(
    ids.map(([key, name]) => [`tokenizer.ggml.fim_${key}_token_id`, ['u32', idOf(name)]])
  )
  const result = await complete(await load(t, scriptedModel(script, { metadata })), 'ab', {
    suffix: 'cde'
  })
  t.alike([result.text, sizeOf(result)], ['m', 8])
})

test('logprobs cover the answer, and neither the thought nor a stop string', async (t) => {
  const model = await loadScript(t, BRIEF)
  t.absent('logprobs' in (await ask(model, 'Hi')))
  const tokensOf = async (params) => (await ask(model, 'Hi', { logprobs: 0, ...params })).logprobs
  t.alike(
    await tokensOf(),
    ['Forty', '-two.'].map((token) => ({ token, logprob: 0, top: [] }))
  )
  t.is((await tokensOf({ stop: '-two' })).length, 1)
  t.alike(await tokensOf({ predict: 2, reasoning_budget: -1 }), [])
  await fails(t, tokensOf({ logprobs: 21 }), 'INVALID_ARGUMENT', /0 to 20/)
})

test('logprobs are those from before temperature, penalties and grammar', async (t) => {
  const model = await loadRandom(t, { predict: 8, logprobs: 20 })
  const plain = await ask(model, 'Hi')
  t.is(plain.logprobs.map(({ token }) => token).join(''), plain.text)
  for (const { token, logprob, top } of plain.logprobs) {
    const total = top.reduce((sum, each) => sum + Math.exp(each.logprob), 0)
    t.alike([top[0], top.length, total > 0.9 && total < 1.0001], [{ token, logprob }, 20, true])
  }
  const { top } = plain.logprobs[0]
  const params = {
    temp: 3,
    logit_bias: [[top[0].token, -9]],
    grammar: `root ::= "${top[5].token}"`
  }
  t.alike((await ask(model, 'Hi', params)).logprobs, [{ ...top[5], top }])
})

test("Seed-Coder's tokens are known by their names, and take the suffix first", async (t) => {
  const names = ['prefix', 'suffix', 'middle'].map((name) => `<[fim-${name}]>`)
  const script = chain(...names, 'm', EOS)
  const { metadata, idOf } = vocabulary(Object.entries(script).flat())
  for (const name of names) metadata['tokenizer.ggml.token_type'][1][idOf(name)] = 3
  const model = await load(t, scriptedModel(script, { metadata }))
  const filled = await complete(model, 'ab', { suffix: 'cde' })
  t.alike([filled.text, sizeOf(filled)], ['m', 8])
  const written = await complete(model, `${names[1]}cde${names[0]}ab${names[2]}`, { special: true })
  t.ok(written.stats.cachedPromptTokens >= 7, 'it is the same prompt')
})
