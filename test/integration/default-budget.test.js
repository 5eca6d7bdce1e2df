// What a run gets with no reasoning_budget, and with -1.
const test = require('brittle')
const { chain } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { BRIEF, THINKER, ask, loadScript } = require('../helpers')

// Ends inside its block.
const SILENT = { ...THINKER, ...chain('<think>', 'Hm', 'm.', EOS) }
// Answers without end.
const PARROT = { ...BRIEF, ...chain('</think>', 'a', 'b', 'a') }

test('with no options, an endless thought ends in an answer', async (t) => {
  const { text, stats, warnings } = await ask(await loadScript(t, THINKER), 'Hi')
  t.alike([text, stats.reasoningEnd, stats.stopReason, warnings], ['Forty-two.', 'loop', 'eos', []])
})

test('with no options, there is room to answer, and an end in the block closes it', async (t) => {
  const short = await ask(await loadScript(t, THINKER), 'Hi', { predict: 40 })
  t.alike([short.text, short.stats.reasoningEnd], ['Forty-two.', 'reserve'])
  const { reasoning, text } = await ask(await loadScript(t, SILENT), 'Hi')
  t.alike([reasoning, text], ['Hmm.', 'Forty-two.'])
})

test('-1 leaves the output untouched, and warns of an empty answer', async (t) => {
  for (const script of [THINKER, SILENT]) {
    const model = await loadScript(t, script, { reasoning_budget: -1 })
    const { text, warnings } = await ask(model, 'Hi', { predict: 600 })
    t.is(text, '')
    t.ok(warnings.length === 1 && /without an answer/.test(warnings[0]))
  }
  t.alike((await ask(await loadScript(t, BRIEF), 'Hi', { reasoning_budget: -1 })).warnings, [])
})

test('an answer that loops is ended, except at -1', async (t) => {
  const model = await loadScript(t, PARROT, { ctx_size: 4096, predict: 2500 })
  const { text, stats } = await ask(model, 'Hi')
  t.is(stats.stopReason, 'loop')
  t.ok(text.length > 2000 && text.length < 2200)
  t.is((await ask(model, 'Hi', { reasoning_budget: -1 })).stats.stopReason, 'predictionLimit')
})
