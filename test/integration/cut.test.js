// Clean cuts through the real engine. test/native/cut-test.cpp goes through the cases in full.
const test = require('brittle')
const path = require('path')
const { chain, scriptedModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { ROOT, THINKER, ask, fileOf, load, loadScript, recorder, runProgram } = require('../helpers')
const { savedChat } = require('../helpers/conversation-file')

const HEADER_SWITCH = path.join(ROOT, 'test/fixtures/header-switch.jinja')

// Thinks without a tag unless one is written for it. That template puts a newline after each tag,
// so this model cannot tell them apart: it begins both its thought and its answer with "a".
const TAGLESS = { ...chain('<|assistant|>', 'a', 'b', 'c', EOS), '\n': 'a' }

const LONG = 'Remember this. '.repeat(40)

test('a closing message is on by default, shorter for a small budget, and can be off', async (t) => {
  const model = await loadScript(t, THINKER)
  const messageOf = async (reasoning_budget, reasoning_budget_message) => {
    const params = { reasoning_budget, reasoning_budget_message }
    const { reasoning, text, stats } = await ask(model, 'Hi', params)
    t.alike([text, stats.reasoningTokens], ['Forty-two.', reasoning_budget])
    return reasoning.replace(/^[ab]+/, '')
  }
  const [long, short] = [await messageOf(400), await messageOf(80)]
  t.ok(/answer.*language/.test(long) && /answer/i.test(short) && short.length < long.length)
  t.is(await messageOf(400, true), long)
  for (const off of [false, '', 'False']) t.is(await messageOf(400, off), '')
  t.is(await messageOf(8), '')
})

test('a model that leaves out its tag is still capped, and force_reasoning decides', async (t) => {
  const model = await loadScript(t, TAGLESS, { chat_template: HEADER_SWITCH })
  const capped = await ask(model, 'Hi', { reasoning_budget: 2 })
  t.alike([capped.reasoning, capped.text], ['ab', 'abc'])
  t.is((await ask(model, 'Hi', { reasoning_budget: 4, force_reasoning: false })).reasoning, '')
  t.is((await ask(model, 'Hi')).reasoning, 'abc')
  t.is((await ask(model, 'Hi', { reasoning_budget: -1 })).reasoning, '')
  t.is((await ask(model, 'Hi', { reasoning_budget: -1, force_reasoning: 'true' })).reasoning, 'abc')
})

test('a conversation keeps its cache while the budget goes on and off', async (t) => {
  for (const budgets of [
    [2, 0, 2, 0],
    [0, 2, 0, 2]
  ]) {
    const model = await loadScript(t, TAGLESS, { chat_template: HEADER_SWITCH })
    const cacheKey = path.join(await t.tmp(), 'chat.bin')
    for (const [turn, reasoning_budget] of budgets.entries()) {
      const question = turn === 0 ? LONG : 'And?'
      const { text, reasoning, stats } = await ask(
        model,
        question,
        { reasoning_budget },
        { cacheKey }
      )
      t.alike([reasoning.length, text], [reasoning_budget, 'abc'])
      if (turn > 0) t.ok(stats.promptTokens < 50, `${stats.promptTokens} tokens evaluated`)
    }
  }
})

test('a saved conversation keeps its cache for a day, and is then told the new date', async (t) => {
  const file = await fileOf(t, scriptedModel(TAGLESS))
  const cacheKey = path.join(await t.tmp(), 'chat.bin')
  // These two zones are 26 hours apart, so their dates always differ.
  const turnIn = async (TZ, ...messages) => {
    const args = [file, HEADER_SWITCH, cacheKey, JSON.stringify(messages)]
    return JSON.parse((await runProgram('take-turn.js', args, { env: { TZ } })).output)
  }
  const dayOf = () => savedChat(cacheKey).header.local_time.slice(0, 10)
  const system = { role: 'system', content: 'Be brief.' }
  await turnIn('AAA+12', system, { role: 'user', content: LONG })
  const firstDay = dayOf()
  const { promptTokens } = await turnIn('AAA+12', system, { role: 'user', content: 'And?' })
  t.ok(promptTokens < 50, `${promptTokens} tokens evaluated`)

  const later = await turnIn('BBB-14', { role: 'user', content: 'And?' })
  t.ok(dayOf() > firstDay && later.promptTokens > 500, `${later.promptTokens} tokens evaluated`)
  t.ok((await turnIn('BBB-14', { role: 'user', content: 'And?' })).promptTokens < 50)

  // This zone is a minute behind, so a header that is written anew differs.
  const kept = savedChat(cacheKey).header.local_time
  await turnIn('BBB-13:59', { ...system, content: 'Be kind.' }, { role: 'user', content: 'And?' })
  t.not(savedChat(cacheKey).header.local_time, kept, 'a new system message renews the header')
})

test('a budget on a model with no known tags is a warning', async (t) => {
  const logger = recorder()
  const model = await loadScript(t, {}, { chat_template: 'chatml' }, { logger })
  t.alike((await ask(model, 'Hi')).warnings, [])
  const given = [0, 64, 'auto'].map((reasoning_budget) => ({ reasoning_budget }))
  for (const params of [...given, { force_reasoning: true }]) {
    const { warnings } = await ask(model, 'Hi', params)
    t.ok(warnings.length === 1 && warnings[0].startsWith(`${Object.keys(params)} does nothing`))
    t.is(logger.lines.warn.at(-1), warnings[0])
  }
  t.alike((await ask(await loadScript(t, THINKER), 'Hi', { reasoning_budget: 4 })).warnings, [])
})

test("the file's sampling is the default, under the user's own", async (t) => {
  const metadata = {
    'general.sampling.temp': ['f32', 99.5],
    'general.sampling.top_k': ['i32', 2],
    'general.sampling.top_p': ['f32', 1],
    'general.sampling.min_p': ['f32', 0],
    'general.sampling.penalty_repeat': ['f32', -7],
    'general.sampling.penalty_last_n': ['i32', 8],
    'general.sampling.mirostat': ['i32', 2]
  }
  // Only a temperature as high as the file's ever draws the second choice.
  const script = { '<|assistant|>': ['Yes', 'No'], ...chain('Yes', EOS) }
  const logger = recorder()
  const config = { temp: undefined, repeat_last_n: 5, reasoning_budget: -1 }
  const model = await load(t, scriptedModel(script, { metadata }), config, { logger })
  const { temp, top_k, top_p, repeat_penalty, repeat_last_n } = model.info.sampling
  t.alike([temp, top_k, top_p, repeat_penalty, repeat_last_n], [99.5, 2, 1, 1, 5])
  t.ok(/mirostat.*no such.*penalty_repeat of '-7.*from 0.01/.test(logger.lines.warn.sort().join()))

  const answersWith = async (params) => {
    const results = []
    for (let seed = 0; seed < 12; seed++)
      results.push(await ask(model, 'Hi', { ...params, seed, predict: 1 }))
    return [...new Set(results.map(({ text }) => text))].sort()
  }
  t.alike(await answersWith({}), ['No', 'Yes'])
  t.alike(await answersWith({ temp: 0.8 }), ['Yes'])
})
