// Listing, rewinding and continuing a conversation.
const test = require('brittle')
const fs = require('fs')
const path = require('path')
const { randomModel } = require('../fixtures/models')
const { BRIEF, EXACT, ask, fails, load, loadRandom, loadScript } = require('../helpers')
const { savedMessages } = require('../helpers/conversation-file')

const keyIn = async (t) => path.join(await t.tmp(), 'chat')
const user = (content) => ({ role: 'user', content })

test('messages gives a conversation as run takes it', async (t) => {
  const cacheKey = await keyIn(t)
  fs.copyFileSync(path.join(__dirname, '../fixtures/conversation-v1.bin'), cacheKey)
  const model = await loadScript(t, BRIEF)
  const response = await model.run('More', { cacheKey })
  const messages = await model.messages(cacheKey)
  t.alike(
    messages.slice(-2),
    [user('More'), (await response.result()).message],
    'it waits for the run'
  )
  t.alike(messages[2].tool_calls[0].function, { name: 'measure', arguments: '{"unit":"cm"}' })
  t.is(
    await model.renderPrompt([...messages, user('A')]),
    await model.renderPrompt('A', { cacheKey })
  )
  t.alike(await model.messages(await keyIn(t)), [])
})

for (const architecture of ['llama', 'lfm2']) {
  test(`${architecture}: after a rewind, only what changed is evaluated`, async (t) => {
    const model = await load(t, randomModel(architecture), { ...EXACT, predict: 6 })
    const options = { cacheKey: await keyIn(t), saveCacheToDisk: true }
    const first = await ask(model, 'Remember this. '.repeat(20), {}, options)
    const second = await ask(model, 'Tpyo', {}, options)
    await model.rewind(options.cacheKey, 3)
    const again = await ask(model, [], {}, options)
    t.alike([again.text, again.stats.promptTokens < 3], [second.text, true], 'a regenerated reply')

    await model.rewind(options.cacheKey, '2')
    t.is(savedMessages(options.cacheKey).length, 2, 'the file is rewound too')
    const edited = await ask(model, 'Typo', {}, options)
    t.ok(edited.stats.promptTokens < 25)
    t.alike(savedMessages(options.cacheKey).slice(1), [first.message, user('Typo'), edited.message])

    await fails(t, model.rewind(options.cacheKey, 5), 'INVALID_ARGUMENT', /at most 4/)
    await fails(t, model.rewind(options.cacheKey, -5), 'INVALID_ARGUMENT', /at most 4/)
    await fails(t, model.rewind(options.cacheKey, 0.5), 'INVALID_ARGUMENT', /count/)
    await model.rewind(options.cacheKey, 0)
    t.alike(await model.messages(options.cacheKey), [])
    await ask(model, 'New', {}, options)
    t.is(savedMessages(options.cacheKey).length, 2)
  })
}

test('what a rewind removes is gone from the file, and what was not saved stays out', async (t) => {
  const [model, cacheKey] = [await loadScript(t, BRIEF), await keyIn(t)]
  await ask(model, 'Kept', {}, { cacheKey, saveCacheToDisk: true })
  await ask(model, 'Secret', {}, { cacheKey, saveCacheToDisk: true })
  for (const text of ['Unsaved', 'More']) await ask(model, text, {}, { cacheKey })
  const whole = fs.readFileSync(cacheKey)
  await model.rewind(cacheKey, -2)
  t.alike([(await model.messages(cacheKey)).length, fs.readFileSync(cacheKey)], [6, whole])

  await model.rewind(cacheKey, -4)
  const restarted = await loadScript(t, BRIEF)
  t.alike(await restarted.messages(cacheKey), await model.messages(cacheKey))
  t.is(savedMessages(cacheKey).length, 2)
  t.ok(fs.statSync(cacheKey).size < 500, 'nor is it left in a KV state')
  await model.rewind(cacheKey, 0)
  t.alike(await restarted.messages(cacheKey), [])
})

test('a negative count undoes messages, whatever tools there are', async (t) => {
  const [model, cacheKey] = [await loadScript(t, BRIEF), await keyIn(t)]
  fs.copyFileSync(path.join(__dirname, '../fixtures/conversation-v1.bin'), cacheKey)
  const before = await model.messages(cacheKey)
  await ask(model, 'Tpyo', {}, { cacheKey })
  await model.rewind(cacheKey, -2)
  t.alike(await model.messages(cacheKey), before)
})

test('a reply that is continued is the reply that was not cut', async (t) => {
  const model = await loadRandom(t, { ...EXACT, reasoning_budget: -1 })
  const whole = await ask(model, 'Hi', { predict: 12 })
  const cacheKey = await keyIn(t)
  const start = await ask(model, 'Hi', { predict: 5 }, { cacheKey })
  const rest = await ask(model, [], { predict: 7 }, { cacheKey, continueReply: true })
  t.alike([start.text + rest.text, rest.stats.promptTokens], [whole.text, 1])
  t.alike(await model.messages(cacheKey), [user('Hi'), whole.message])

  const options = { continueReply: true }
  t.is((await ask(model, [user('Hi'), start.message], { predict: 7 }, options)).text, rest.text)
  await fails(t, ask(model, 'Hi', {}, options), 'INVALID_ARGUMENT', /ends with an assistant/)
  const begun = [user('Hi'), { role: 'assistant', content: 'ab' }]
  t.is((await ask(model, begun, { grammar: 'root ::= "ab cd"' }, options)).text, ' cd')
  await fails(
    t,
    ask(model, begun, { grammar: 'root ::= "x"' }, options),
    'INVALID_ARGUMENT',
    /does not fit/
  )
})

test('a thought that was cut goes on, under the budget', async (t) => {
  const model = await loadScript(t, { ...BRIEF, a: 'b', b: 'a' })
  const history = [user('Hi'), { role: 'assistant', content: '', reasoning_content: 'aba' }]
  const response = await model.run(history, {
    continueReply: true,
    generationParams: { reasoning_budget: 3 }
  })
  t.is((await response.await()).join(''), 'bab</think>Forty-two.')
})

test('a thought that is open in the content goes on as reasoning', async (t) => {
  const model = await loadScript(t, { ...BRIEF, a: 'b', b: '</think>' })
  const history = [user('Hi'), { role: 'assistant', content: '<think>\nSo far a' }]
  const options = { cacheKey: await keyIn(t), continueReply: true }
  const params = { remove_thinking_from_context: false }
  const { reasoning, text } = await ask(model, history, params, options)
  t.alike([reasoning, text], ['b', 'Forty-two.'])
  t.alike((await model.messages(options.cacheKey))[1], {
    role: 'assistant',
    content: 'Forty-two.',
    reasoning_content: 'So far ab'
  })
})

test("saving 'messages' writes no KV state, and the chat resumes", async (t) => {
  const model = await loadRandom(t, { predict: 4 })
  const cacheKey = await keyIn(t)
  const { message } = await ask(
    model,
    'Remember. '.repeat(20),
    {},
    { cacheKey, saveCacheToDisk: 'messages' }
  )
  t.ok(fs.statSync(cacheKey).size < 1000)
  t.alike((await (await loadRandom(t)).messages(cacheKey))[1], message)
})
