// What would make llama.cpp abort the process, through the real engine. Were a guard missing, this
// file would not finish.
const test = require('brittle')
const { randomProjector } = require('../fixtures/attachments')
const { changed, randomModel } = require('../fixtures/models')
const { media, png } = require('../fixtures/pictures')
const { ask, fails, fileOf, load, loadRandom } = require('../helpers')

const LONG = 'Hello there. '.repeat(8)

test('any batch size works with any number of slots, in every kind of memory', async (t) => {
  for (const architecture of ['llama', 'gemma3', 'lfm2', 'mamba']) {
    const config = { batch_size: 1, ubatch_size: 1, parallel: 3, predict: 2 }
    for (const parallel of [1, 3]) {
      const model = await load(t, randomModel(architecture), { ...config, parallel })
      t.is((await ask(model, [LONG, LONG, `${LONG}More`, 'Hi'])).length, 4)
    }
  }
})

test('memory that cannot shift slides all the same, under speculation too', async (t) => {
  for (const architecture of ['llama', 'qwen2vl', 'gemma3', 'mamba']) {
    const config = { ctx_size: 64, n_discarded: 16, speculative: 'ngram', predict: 200 }
    const { stats } = await ask(await load(t, randomModel(architecture), config), 'Hi')
    t.ok(stats.generatedTokens === 200 && stats.contextSlides > 5, architecture)
  }
})

test('an image that must be seen at once, and does not fit a step, is refused', async (t) => {
  const files = {
    model: await fileOf(t, randomModel('gemma3')),
    projectionModel: await fileOf(t, randomProjector('gemma3'))
  }
  const prompt = [media(png(8, 8, () => [0, 0, 0]))]
  const loadWith = (ubatch_size) => load(t, files.model, { ubatch_size, predict: 2 }, { files })
  await fails(t, ask(await loadWith(3), prompt), 'LIMIT_EXCEEDED', /4 tokens in one step/)
  t.is((await ask(await loadWith(4), prompt)).stats.generatedTokens, 2)
})

test('an encoder, and a quantized cache that does not divide the heads, are refused', async (t) => {
  const encoder = changed(randomModel('llama'), { 'llama.attention.causal': ['bool', false] })
  await fails(t, load(t, encoder), 'MODEL_LOAD_FAILED', /embedding model/)
  const narrow = changed(randomModel('llama'), { 'llama.attention.key_length': ['u32', 48] })
  await fails(t, load(t, narrow, { cache_type_k: 'q8_0' }), 'UNSUPPORTED_KV_CACHE_TYPE')
})

test('token ids out of range, and an end inside a grammar, are refused', async (t) => {
  const model = await loadRandom(t)
  await fails(t, model.detokenize([9999]), 'INVALID_ARGUMENT', /token id/)
  await fails(t, ask(model, 'Hi', { logit_bias: { 9999: 1 } }), 'INVALID_ARGUMENT', /token id/)
  const params = {
    grammar: 'root ::= "abc"',
    logit_bias: { '<|im_end|>': 100 },
    reasoning_budget: 0
  }
  t.is((await ask(model, 'Hi', params)).text, 'abc')
})

test('a grammar that names its root only in a rule that it then replaces is refused', async (t) => {
  const model = await loadRandom(t)
  const grammar = 'a ::= root\na ::= "x"'
  await fails(t, ask(model, 'Hi', { grammar }), 'INVALID_GRAMMAR', /no rule named 'root'/)
})

test('a grammar whose readings would multiply with each character is followed', async (t) => {
  const model = await loadRandom(t)
  const grammar = 'root ::= item{200} "x"\nitem ::= "(" root ")" | "a"*'
  const params = { grammar, reasoning_budget: 0, predict: 20, logit_bias: { '(': 100 } }
  t.is((await ask(model, 'Hi', params)).text, '('.repeat(20))
})

// These tokenizers split text with std::regex, which recurses for each character of a match.
const splitBy = (name) => changed(randomModel('llama'), { 'tokenizer.ggml.pre': ['string', name] })

test('nothing that a tokenizer takes for one word overflows it', async (t) => {
  for (const name of ['tekken', 'exaone-moe']) {
    const model = await load(t, splitBy(name))
    for (const unit of ['a', 'a ', ' ', '/\n', '\u00a0 ', '\u2003 ', '\u3000\n', '\v ']) {
      const text = unit.repeat(50_000)
      t.ok((await model.detokenize(await model.tokenize(text))) === text, JSON.stringify(unit))
    }
  }
})

test('a very long word overflows no tokenizer, wherever it is given', async (t) => {
  const recursive = splitBy('tekken')
  const model = await load(t, recursive, { predict: 1 })
  const word = 'a'.repeat(100_000)
  await fails(t, ask(model, word), 'CONTEXT_OVERFLOW')
  const params = { logit_bias: [[word, 1]], reasoning_budget: 0, reasoning_budget_message: word }
  t.is((await ask(model, 'Hi', params)).text, 'a')
  await fails(
    t,
    ask(model, 'Hi', { grammar: `root ::= <${word}>` }),
    'INVALID_GRAMMAR',
    /256 bytes/
  )
  const words = Array(41).fill([word, 1])
  await fails(t, ask(model, 'Hi', { logit_bias: words }), 'LIMIT_EXCEEDED', /promptLength/)
  await fails(t, load(t, recursive, { system_prompt: word.repeat(41) }), 'LIMIT_EXCEEDED')
})

test('a template with an endless chain of operators is refused', async (t) => {
  const templateOf = (link, count) => `{{ 1${link.repeat(count)} }}{{ messages[0].content }}`
  for (const link of [
    '+1',
    '*1',
    '<1',
    '|e',
    ' .a',
    '[0]',
    '()',
    ' or 1',
    ' and 1',
    ' in a',
    ' is a'
  ]) {
    const chat_template = templateOf(link, 100_000)
    await fails(t, loadRandom(t, { chat_template }), 'INVALID_ARGUMENT', /300 operators/)
  }
  for (const key of ['tokenizer.chat_template', 'tokenizer.chat_template.tool_use']) {
    const model = changed(randomModel('llama'), { [key]: ['string', templateOf('+1', 100_000)] })
    await fails(t, load(t, model), 'MODEL_LOAD_FAILED', /300 operators/)
  }
  const model = await loadRandom(t, { chat_template: templateOf('+1', 300) })
  t.is(await model.countTokens('Hi'), '301Hi'.length)
})
