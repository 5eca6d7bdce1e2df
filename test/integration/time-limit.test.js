// max_seconds through the API. test/native/deadline-test.cpp has the timing, on a clock of its own.
const test = require('brittle')
const path = require('path')
const { chain } = require('../fixtures/models')
const {
  BRIEF,
  ENDLESS,
  PACKAGE,
  THINKER,
  ask,
  fails,
  firstChunk,
  loadScript,
  sleep
} = require('../helpers')

const { shareTime } = require(`${PACKAGE}/dist/lib/options/time-limit`)
const { scriptedModel } = require(`${PACKAGE}/dist/lib/testing`)

const RAMBLER = { ...chain('<|assistant|>', 'on ', 'and '), 'and ': 'on ' }

test('a reply without end is cut, and one that is in time is left alone', async (t) => {
  const cut = await ask(await loadScript(t, RAMBLER, ENDLESS), 'Hi', { max_seconds: '0.5s' })
  t.ok(cut.stats.stopReason === 'timeLimit' && cut.text.startsWith('on and '))
  const { text, reasoning, stats } = await ask(await loadScript(t, BRIEF), 'Hi', {
    max_seconds: 600
  })
  t.alike([reasoning, text, stats.stopReason], ['Hmm.', 'Forty-two.', 'eos'])
})

test('a thought ends in time for its answer', async (t) => {
  const model = await loadScript(t, THINKER, { n_discarded: 64, reasoning_budget: 1e9 })
  t.is((await ask(model, 'Hi', { max_seconds: 1 })).stats.reasoningEnd, 'time')
})

test('the limit holds for a run that waits for a slot or for its conversation', async (t) => {
  const model = await loadScript(t, RAMBLER, ENDLESS)
  const cacheKey = path.join(await t.tmp(), 'chat')
  const first = await model.run('One', { cacheKey })
  await firstChunk(first)
  for (const options of [{}, { cacheKey }]) {
    const { text, stats, warnings } = await ask(model, 'Two', { max_seconds: 0.05 }, options)
    t.alike(
      [text, stats.stopReason, /max_seconds was over/.test(warnings)],
      ['', 'timeLimit', true]
    )
  }
  await first.cancel()
  t.is((await ask(model, 'Three', { max_seconds: 0 }, { cacheKey })).stats.stopReason, 'timeLimit')
  t.is((await model.messages(cacheKey)).length, 2, 'a run that has written nothing adds nothing')
})

test('the model is asked for a length that fits its speed', async (t) => {
  const wordsFor = (...args) => shareTime(...args).words
  t.ok(wordsFor(10, 0, 10, true) < wordsFor(10, 0, 40, true))
  t.ok(
    wordsFor(10, 0, 40, true) < wordsFor(10, 0, 40, false),
    'without a thought, it has all the time'
  )
  t.is(wordsFor(10, 9, 40, true), wordsFor(10, 0, 40, true), "a loop's steps share their prompt")
  t.is(wordsFor(600, 0, 40, true), undefined)

  const model = await loadScript(t, BRIEF, { max_seconds: 0 })
  t.ok(/Hi\n\nAnswer in at most 10 words/.test(await model.renderPrompt('Hi')))
  t.absent(/words/.test(await model.renderPrompt('Hi', { generationParams: { max_seconds: -1 } })))
  await fails(t, ask(model, 'Hi', { max_seconds: 'soon' }), 'INVALID_ARGUMENT', /max_seconds/)
})

test("a tool loop's steps and tools share the limit, and the user's time to decide is free", async (t) => {
  const endingOf = async (more, options) => {
    const model = scriptedModel([{ toolCalls: [{ name: 'wait' }] }, 'Done.'])
    t.teardown(() => model.unload())
    await model.load()
    const prompt = [
      { type: 'function', name: 'wait', execute() {}, ...more },
      { role: 'user', content: 'Hi' }
    ]
    const response = await model.act(prompt, { generationParams: { max_seconds: 1 }, ...options })
    return (await response.result()).stats.stopReason
  }
  const slowly = () => sleep(1100).then(() => true)
  const endings = [
    endingOf({ execute: slowly }),
    endingOf({ needsApproval: true }, { approve: slowly })
  ]
  t.alike(await Promise.all(endings), ['timeLimit', 'eos'])
})
