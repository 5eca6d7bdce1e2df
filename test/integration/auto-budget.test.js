// 'auto' through the real engine. test/native/loop-test.cpp has what counts as a loop.
const test = require('brittle')
const path = require('path')
const { chain, randomModel } = require('../fixtures/models')
const { EOS, TEMPLATES } = require('../fixtures/vocabulary')
const {
  BRIEF,
  EXACT,
  THINKER,
  ask,
  collect,
  fails,
  load,
  loadScript,
  sleep,
  vendoredTemplate
} = require('../helpers')

const AUTO = { reasoning_budget: 'auto' }
// Long enough for a loop to be found.
const LONG = { reasoning_effort: 'high' }

test("'auto' ends a loop, and leaves a thought that ends by itself alone", async (t) => {
  const { text, stats } = await ask(await loadScript(t, THINKER), 'Hi', LONG)
  t.alike([text, stats.reasoningEnd], ['Forty-two.', 'loop'])
  t.ok(stats.reasoningTokens > 1200 && stats.reasoningTokens < 1400)

  const brief = await ask(await loadScript(t, BRIEF, { reasoning_budget: ' Auto ' }), 'Hi')
  t.alike([brief.reasoning, brief.stats.reasoningEnd], ['Hmm.', 'natural'])
})

test('-1 and a plain cap let a loop run', async (t) => {
  const model = await loadScript(t, THINKER, AUTO)
  t.is((await ask(model, 'Hi', { reasoning_budget: -1, predict: 1500 })).stats.reasoningEnd, null)
  t.is((await ask(model, 'Hi', { reasoning_budget: 1500 })).stats.reasoningTokens, 1500)
})

test("{ max } is 'auto' under a cap", async (t) => {
  const model = await loadScript(t, THINKER)
  const endOf = async (max) =>
    (await ask(model, 'Hi', { reasoning_budget: { max } })).stats.reasoningEnd
  t.alike([await endOf(100), await endOf('2000'), await endOf(-1)], ['budget', 'loop', 'loop'])
  t.is((await ask(model, 'Hi', { reasoning_budget: { max: 0 } })).reasoning, '')
  for (const reasoning_budget of [{}, { max: 1.5 }, { max: 'auto' }, { maximum: 5 }]) {
    await fails(t, ask(model, 'Hi', { reasoning_budget }), 'INVALID_ARGUMENT', /max/)
  }
})

test("'auto' stops at the same token in a batch and with speculation", async (t) => {
  const { reasoning } = await ask(await loadScript(t, THINKER), 'Hi', LONG)
  const model = await loadScript(t, THINKER, { parallel: 3, speculative: 'ngram' })
  const results = await Promise.all(
    [LONG, { reasoning_budget: 7 }, LONG].map((params) => ask(model, 'Hi', params))
  )
  t.alike(
    results.map((result) => result.reasoning),
    [reasoning, 'abababa', reasoning]
  )
  t.ok(results[0].stats.acceptedDraftTokens > 0)
})

test('after a loop, the answer fits its schema', async (t) => {
  const model = await loadScript(t, THINKER, { chat_template: TEMPLATES.opened })
  const { text, stats } = await ask(model, 'Hi', { ...LONG, json_schema: { enum: ['yes'] } })
  t.alike([JSON.parse(text), stats.reasoningEnd], ['yes', 'loop'])
})

test('after a loop, a tool is called', async (t) => {
  const call = '\n{"name": "clock", "arguments": {}}\n'
  const script = {
    ...THINKER,
    '\n': ['<think>', '<tool_call>'],
    ...chain('<tool_call>', call, '</tool_call>', EOS)
  }
  const model = await loadScript(t, script, { chat_template: vendoredTemplate('Qwen-Qwen3-0.6B') })
  const prompt = [
    { type: 'function', name: 'clock' },
    { role: 'user', content: 'When?' }
  ]
  const { toolCalls, stats } = await ask(model, prompt, { ...LONG, tool_choice: 'required' })
  t.alike([toolCalls[0].name, stats.reasoningEnd], ['clock', 'loop'])
})

test("'auto' bounds a thought that never ends", async (t) => {
  const { text, stats } = await ask(await loadScript(t, THINKER), 'Hi', AUTO)
  t.alike([text, stats.reasoningEnd, stats.reasoningTokens], ['Forty-two.', 'budget', 256])
})

test("reasoning_effort is 'auto' or 0, unless a budget comes with it", async (t) => {
  const model = await loadScript(t, THINKER, { reasoning_budget: 3 })
  const endOf = async (params) => {
    const { stats } = await ask(model, 'Hi', params)
    return [stats.reasoningEnd, stats.reasoningTokens > 0]
  }
  t.is((await ask(model, 'Hi', { reasoning_effort: ' Low ' })).stats.reasoningTokens, 128)
  t.is((await endOf({ reasoning_effort: 'none' }))[1], false)
  t.alike(await endOf({ reasoning_effort: 'none', reasoning_budget: 5 }), ['budget', true])
  t.alike(await endOf({ reasoning_effort: 'max' }), ['loop', true])
  await fails(t, endOf({ reasoning_effort: 'most' }), 'INVALID_ARGUMENT', /'xhigh'/)
})

// The question about the request ends in a colon.
const callsIt = (kinds) => ({ ...THINKER, ':': kinds })

test("'auto' skips the thought for an easy request, and -1 and a cap ask nothing", async (t) => {
  const model = await loadScript(t, callsIt(' chat'))
  const response = await model.run('Hi', { generationParams: AUTO })
  t.is((await collect(response)).join(''), '<think></think>Forty-two.')
  const { stats } = await response.result()
  t.alike([stats.reasoningEnd, stats.reasoningTokens], ['skipped', 0])
  t.ok(stats.trialTokens > 0)
  const progress = (await collect(response.events())).filter(({ type }) => type === 'prefill')
  t.is(new Set(progress.map(({ done }) => done)).size, progress.length)
  for (const reasoning_budget of [-1, 50]) {
    t.is((await ask(model, 'Hi', { reasoning_budget, predict: 100 })).stats.trialTokens, 0)
  }
  t.is((await ask(await loadScript(t, callsIt(' math')), 'Hi', AUTO)).stats.reasoningEnd, 'budget')
})

for (const architecture of ['llama', 'gemma3', 'lfm2', 'mamba']) {
  test(`the question changes neither a reply nor the next turn: ${architecture}`, async (t) => {
    // At this effort, the random models take both messages for ones that need thought.
    const asking = { reasoning_effort: 'xhigh', reasoning_budget: { max: 256 } }
    const config = { ...EXACT, chat_template: TEMPLATES.opened, temp: 8, seed: 1, predict: 200 }
    const converse = async (params) => {
      const model = await load(t, randomModel(architecture), config)
      const cacheKey = path.join(await t.tmp(), 'chat')
      const first = await ask(model, 'Hi', params, { cacheKey, saveCacheToDisk: true })
      const second = await ask(model, 'Go on', params, { cacheKey })
      t.ok(first.reasoning && second.reasoning)
      const { CacheTokens, cachedPromptTokens, trialTokens } = second.stats
      return {
        trialTokens,
        outcome: [first.message, second.message, CacheTokens, cachedPromptTokens]
      }
    }
    const [asked, plain] = [await converse(asking), await converse({ reasoning_budget: 256 })]
    t.ok(asked.trialTokens > 0)
    t.alike(asked.outcome, plain.outcome)
  })
}

// test/native/deadline-test.cpp has the timing, on an injected clock.
test('a time limit skips the thought when no time is left, and else yields to the rest', async (t) => {
  const model = await loadScript(t, THINKER)
  for (const reasoning_budget of [{ seconds: 0 }, '0s', { seconds: '0', max: 9 }]) {
    const { text, reasoning, stats } = await ask(model, 'Hi', { reasoning_budget })
    t.alike([text, reasoning, stats.reasoningEnd], ['Forty-two.', '', 'time'])
  }
  const endOf = async (reasoning_budget) =>
    (await ask(model, 'Hi', { reasoning_budget })).stats.reasoningEnd
  t.alike([await endOf({ seconds: 999, max: 9 }), await endOf(' 999 S')], ['budget', 'loop'])
  for (const reasoning_budget of [{ seconds: -1 }, { seconds: 'soon' }, '1.2.3s']) {
    await fails(t, ask(model, 'Hi', { reasoning_budget }), 'INVALID_ARGUMENT', /seconds/)
  }
})

test('a suspension takes nothing from a time limit', async (t) => {
  const model = await loadScript(t, THINKER)
  await model.suspend()
  const reply = ask(model, 'Hi', { reasoning_budget: { seconds: 2, max: 2 } })
  await sleep(2100)
  await model.resume()
  t.is((await reply).reasoning, 'ab')
})
