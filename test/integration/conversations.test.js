const test = require('brittle')
const fs = require('fs')
const path = require('path')
const { randomModel } = require('../fixtures/models')
const {
  BRIEF,
  ROOT,
  ENDLESS,
  THINKER,
  ask,
  fails,
  firstChunk,
  load,
  loadRandom,
  loadScript,
  runProgram,
  fileOf
} = require('../helpers')
const { savedMessages } = require('../helpers/conversation-file')

const LONG = 'Remember this. '.repeat(20)
const keyIn = async (t) => path.join(await t.tmp(), 'chats', 'a chat.bin')
const size = ({ stats }) => stats.promptTokens + stats.cachedPromptTokens

test('a conversation is the same as passing the whole history', async (t) => {
  const [keyed, plain] = [await loadRandom(t, { predict: 6 }), await loadRandom(t, { predict: 6 })]
  const cacheKey = await keyIn(t)
  const history = []
  const questions = ['one', 'two', 'three']
  const results = await Promise.all(questions.map((each) => ask(keyed, each, {}, { cacheKey })))
  for (const [turn, content] of questions.entries()) {
    history.push({ role: 'user', content })
    const expected = await ask(plain, history)
    history.push(expected.message)
    t.alike([results[turn].text, size(results[turn])], [expected.text, size(expected)])
  }
  t.absent(fs.existsSync(cacheKey), 'nothing is written unless asked')
  await keyed.forget(cacheKey)
  t.is(size(await ask(keyed, 'one', {}, { cacheKey })), size(results[0]))
})

test('runs on one key are ordered even with free slots, however the path is spelled', async (t) => {
  const model = await loadScript(t, BRIEF, { parallel: 4 })
  const key = await keyIn(t)
  const keys = [key, `${path.dirname(key)}/./x/../${path.basename(key)}`, key]
  await Promise.all(
    keys.map((cacheKey, i) => ask(model, `Q${i}`, {}, { cacheKey, saveCacheToDisk: true }))
  )
  t.alike(
    savedMessages(key).map((each) => each.content),
    ['Q0', 'Forty-two.', 'Q1', 'Forty-two.', 'Q2', 'Forty-two.']
  )
})

test('conversations that lose their slot keep their state, and else reload what was saved', async (t) => {
  const model = await loadRandom(t, { predict: 4 })
  const [saved, unsaved] = [
    { cacheKey: await keyIn(t), saveCacheToDisk: true },
    { cacheKey: await keyIn(t) }
  ]
  await ask(model, `A ${LONG}`, {}, saved)
  await ask(model, `B ${LONG}`, {}, unsaved)
  t.ok((await ask(model, 'More', {}, saved)).stats.cachedPromptTokens > 300)
  t.ok((await ask(model, 'More', {}, unsaved)).stats.cachedPromptTokens > 300)
  // These drop the states that were set aside, and no message.
  for (const { cacheKey } of [saved, unsaved]) await model.rewind(cacheKey, 4)
  t.ok((await ask(model, 'More', {}, saved)).stats.cachedPromptTokens > 300)
  t.ok((await ask(model, 'More', {}, unsaved)).stats.promptTokens > 300)
})

for (const architecture of ['llama', 'gemma3', 'lfm2', 'mamba']) {
  test(`${architecture}: a saved conversation resumes without evaluating it again`, async (t) => {
    const options = { cacheKey: await keyIn(t), saveCacheToDisk: true }
    const first = await load(t, randomModel(architecture), { predict: 6 })
    await ask(first, LONG, {}, options)
    const second = await load(t, randomModel(architecture), { predict: 6 })
    const resumed = await ask(second, 'More', {}, { cacheKey: options.cacheKey })
    t.is(resumed.text, (await ask(first, 'More', {}, options)).text)
    t.ok(resumed.stats.promptTokens < 20)
  })
}

test('state that does not fit, or is damaged, is rebuilt from the messages', async (t) => {
  const cacheKey = await keyIn(t)
  const original = await loadRandom(t, { predict: 6 })
  await ask(original, LONG, {}, { cacheKey, saveCacheToDisk: true })
  const expected = await ask(original, 'More', {}, { cacheKey })
  const whole = fs.readFileSync(cacheKey)
  const flipped = Buffer.from(whole)
  flipped[whole.length >> 1] ^= 1

  for (const [name, content, model, config] of [
    ['other weights', whole, randomModel('llama', { seed: 2 })],
    ['another cache type', whole, randomModel('llama'), { cache_type_k: 'q8_0' }],
    ['a flipped bit', flipped, randomModel('llama')],
    ['a cut', whole.subarray(0, whole.length >> 1), randomModel('llama')]
  ]) {
    fs.writeFileSync(cacheKey, content)
    const { stats } = await ask(
      await load(t, model, { predict: 6, ...config }),
      'More',
      {},
      { cacheKey }
    )
    t.alike([stats.promptTokens, stats.cachedPromptTokens], [size(expected), 0], name)
  }
})

test('a file that is not ours, or whose messages are damaged, is refused and left alone', async (t) => {
  const model = await loadScript(t, BRIEF)
  const options = { cacheKey: await keyIn(t), saveCacheToDisk: true }
  await ask(model, 'Hi', {}, options)
  const whole = fs.readFileSync(options.cacheKey)
  const changed = (at, value) =>
    Buffer.concat([whole.subarray(0, at), Buffer.from([value]), whole.subarray(at + 1)])
  for (const [content, cause] of [
    [Buffer.from('My shopping list'), /not a thinkcap conversation/],
    [changed(8, 2), /version 2/],
    [whole.subarray(0, 40), /cut short/],
    [changed(40, 0), /damaged/],
    [whole.subarray(0, 10), /cut short/],
    [changed(19, 0x7f), /cut short/]
  ]) {
    fs.writeFileSync(options.cacheKey, content)
    await fails(t, ask(model, 'Again', {}, options), 'CACHE_FAILED', cause)
    t.ok(fs.readFileSync(options.cacheKey).equals(content))
  }
  await fails(t, ask(model, 'Hi', {}, { cacheKey: await t.tmp() }), 'CACHE_FAILED', /not a file/)
  fs.unlinkSync(options.cacheKey)
  t.is(size(await ask(model, 'Hi', {}, options)), 10, 'removing the file starts afresh')
})

test('a run that fails, or fails to save, leaves the conversation as it was', async (t) => {
  const model = await loadScript(t, BRIEF, { ctx_size: 128 })
  const cacheKey = await keyIn(t)
  await ask(model, 'Hi', {}, { cacheKey })
  await fails(t, ask(model, LONG, {}, { cacheKey }), 'CONTEXT_OVERFLOW')
  fs.writeFileSync(path.dirname(cacheKey), 'a file where the folder should be')
  await fails(
    t,
    ask(model, 'Lost', {}, { cacheKey, saveCacheToDisk: true }),
    'CACHE_FAILED',
    /Cannot save/
  )
  fs.unlinkSync(path.dirname(cacheKey))
  await ask(model, 'Again', {}, { cacheKey, saveCacheToDisk: true })
  t.alike(
    savedMessages(cacheKey).map((each) => each.content),
    ['Hi', 'Forty-two.', 'Again', 'Forty-two.']
  )
  t.alike(fs.readdirSync(path.dirname(cacheKey)), ['a chat.bin'])
})

test('unload in mid-stream resolves after the partial reply is saved', async (t) => {
  const model = await loadScript(t, THINKER, ENDLESS)
  const options = { cacheKey: await keyIn(t), saveCacheToDisk: true }
  const [response, waiting] = [await model.run('Hi', options), await model.run('Next', options)]
  await firstChunk(response)
  await model.unload()
  t.alike(savedMessages(options.cacheKey), [
    { role: 'user', content: 'Hi' },
    (await response.result()).message
  ])
  await fails(t, waiting.result(), 'CANCELLED')
})

test('remove_thinking_from_context keeps the reasoning out of the memory and the file', async (t) => {
  const model = await loadScript(t, THINKER, { reasoning_budget: 100 })
  const options = { cacheKey: await keyIn(t), saveCacheToDisk: true }
  const { reasoning, stats } = await ask(
    model,
    'Hi',
    { remove_thinking_from_context: true },
    options
  )
  t.is(reasoning.length, 100)
  t.ok(stats.CacheTokens <= 10)
  t.alike(savedMessages(options.cacheKey)[1], { role: 'assistant', content: 'Forty-two.' })
})

test('prefill adds to a conversation, and a new system message replaces the old', async (t) => {
  const model = await loadScript(t, BRIEF)
  const options = { cacheKey: await keyIn(t), saveCacheToDisk: true }
  const system = (content) => ({ role: 'system', content })
  await ask(
    model,
    [system(LONG), { role: 'user', content: 'Hi' }],
    {},
    { ...options, prefill: true }
  )
  t.is((await ask(model, [], {}, options)).stats.promptTokens, 0)
  await ask(model, [system('New'), { role: 'user', content: 'Again' }], {}, options)
  t.alike(
    savedMessages(options.cacheKey).map((each) => each.content),
    ['New', 'Hi', 'Forty-two.', 'Again', 'Forty-two.']
  )
})

const contentsOf = (cacheKey) => savedMessages(cacheKey).map((each) => each.content)

test('a file that is replaced or deleted during a reply stays that way', async (t) => {
  const model = await loadScript(t, THINKER, ENDLESS)
  const [cacheKey, other] = [await keyIn(t), await keyIn(t)]
  const turn = (key, text) =>
    ask(model, text, { reasoning_budget: 1 }, { cacheKey: key, saveCacheToDisk: true })
  const interfere = async (action, cause) => {
    const response = await model.run('Lost', { cacheKey, saveCacheToDisk: true })
    await firstChunk(response)
    action()
    await response.finishReasoning()
    await fails(t, response.result(), 'CACHE_FAILED', cause)
  }
  await Promise.all([turn(cacheKey, 'A'), turn(other, 'B')])
  await interfere(() => fs.copyFileSync(other, cacheKey), /has written it/)
  t.ok(fs.readFileSync(cacheKey).equals(fs.readFileSync(other)))
  await interfere(() => fs.unlinkSync(cacheKey), /deleted/)
  t.alike(fs.readdirSync(path.dirname(cacheKey)), [])
  await turn(cacheKey, 'C')
  t.alike(contentsOf(cacheKey), ['C', 'Forty-two.'])
})

test('a file is told by its content, and not by its time', async (t) => {
  const model = await loadScript(t, BRIEF)
  const [cacheKey, other] = [await keyIn(t), await keyIn(t)]
  const turn = (key, text, saveCacheToDisk = true) =>
    ask(model, text, {}, { cacheKey: key, saveCacheToDisk })
  const questions = () =>
    contentsOf(cacheKey)
      .filter((each) => each !== 'Forty-two.')
      .join('')
  const touch = () => fs.utimesSync(cacheKey, new Date(1e12), new Date(1e12))
  await turn(cacheKey, 'A')
  await turn(cacheKey, 'B', false)
  touch()
  await turn(cacheKey, 'C')
  t.is(questions(), 'ABC', 'an unsaved turn outlives a new timestamp')

  for (const text of 'XYZ') await turn(other, text)
  touch()
  await turn(cacheKey, 'D', false)
  t.is(fs.statSync(other).size, fs.statSync(cacheKey).size)
  fs.copyFileSync(other, cacheKey)
  touch()
  await turn(cacheKey, 'E')
  t.is(questions(), 'XYZE', 'other content of the same size and time is seen')
})

test('of two models that save to one file, every turn that succeeds is in it', async (t) => {
  const options = { cacheKey: await keyIn(t), saveCacheToDisk: true }
  const models = [await loadScript(t, BRIEF), await loadScript(t, BRIEF)]
  const kept = []
  const write = async (model, writer) => {
    for (let turn = 0; turn < 15; turn++) {
      const text = `${writer}.${turn}`
      const error = await ask(model, text, {}, options).then(
        () => void kept.push(text),
        (e) => e
      )
      if (error && error.code !== 'CACHE_FAILED') throw error
    }
  }
  await Promise.all(models.map(write))
  t.ok(kept.length >= 2)
  t.alike(
    contentsOf(options.cacheKey)
      .filter((each) => each !== 'Forty-two.')
      .sort(),
    kept.sort()
  )
})

test('a long sliding chat keeps every message, and resumes from its saved state', async (t) => {
  const config = { ctx_size: 256, n_discarded: 64 }
  const options = { cacheKey: await keyIn(t), saveCacheToDisk: true }
  const model = await loadScript(t, BRIEF, config)
  for (let turn = 0; turn < 40; turn++) await ask(model, `Question ${turn}`, {}, options)
  t.is(contentsOf(options.cacheKey).length, 80)

  const next = async (more) =>
    ask(await loadScript(t, BRIEF, more), 'A', {}, { cacheKey: options.cacheKey })
  const resumed = await next(config)
  t.ok(resumed.stats.promptTokens < 30 && size(resumed) > 128, `${resumed.stats.promptTokens}`)
  t.is(resumed.stats.contextSlides, 0, 'it was earlier runs that slid')
  t.ok(size(await next({ ...config, ctx_size: 2048 })) > 800, 'a larger context sees all of it')
})

test('a version 1 file opens whole', async (t) => {
  const cacheKey = path.join(await t.tmp(), 'old.bin')
  fs.copyFileSync(path.join(ROOT, 'test/fixtures/conversation-v1.bin'), cacheKey)
  await ask(await loadScript(t, BRIEF), 'And now?', {}, { cacheKey, saveCacheToDisk: true })
  t.alike(savedMessages(cacheKey).slice(0, -2), [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Größe? 😀' },
    {
      role: 'assistant',
      content: '',
      tool_calls: [{ id: 'c1', name: 'measure', arguments: '{"unit":"cm"}' }]
    },
    { role: 'tool', content: '42', tool_call_id: 'c1' },
    { role: 'assistant', content: 'Forty-two.', reasoning_content: 'Hmm.' }
  ])
})

test('a process that is killed while saving leaves its last finished save', async (t) => {
  const file = await fileOf(t, randomModel('llama'))
  const model = await load(t, file, { predict: 1, n_discarded: 256 })
  const cacheKey = await keyIn(t)
  for (let round = 0; round < 8; round++) {
    const onOutput = (child) => setTimeout(() => child.kill('SIGKILL'), 2 * round)
    const { output } = await runProgram('save-forever.js', [file, cacheKey, String(round)], {
      onOutput
    })
    t.ok(savedMessages(cacheKey).some((each) => each.content === output.trim().split('\n').at(-1)))
    t.ok((await ask(model, 'More', {}, { cacheKey })).stats.cachedPromptTokens > 0)
  }
})
