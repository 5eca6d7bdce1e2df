// promptCacheDir: the state of the system prompt and the tools, across loads.
const test = require('brittle')
const fs = require('fs')
const os = require('os')
const path = require('path')
const { randomModel } = require('../fixtures/models')
const { TEMPLATES } = require('../fixtures/vocabulary')
const { EXACT, ask, fails, fileOf, load, recorder, vendoredTemplate } = require('../helpers')

// Each byte is a token, and there are more of them than a sliding window holds.
const SYSTEM = 'You are the assistant of a bank. '.repeat(12)
const chat = (question, system = SYSTEM) => [
  { role: 'system', content: system },
  { role: 'user', content: question }
]

// `start` loads the model anew, runs one prompt, and unloads.
async function setUp(t, architecture = 'llama') {
  const file = await fileOf(t, randomModel(architecture))
  const promptCacheDir = path.join(await t.tmp(), 'new', 'prompts')
  const logger = recorder()
  async function start(prompt, { config, source = file, ...options } = {}) {
    const all = { ...EXACT, predict: 12, logprobs: 1, promptCacheDir, ...config }
    const model = await load(t, source, all, { logger })
    const result = await ask(model, prompt, {}, options)
    await model.unload()
    return { ...result, cached: result.stats.cachedPromptTokens }
  }
  const files = () => fs.readdirSync(promptCacheDir).map((name) => path.join(promptCacheDir, name))
  return { start, files, promptCacheDir, logger }
}

for (const architecture of ['llama', 'gemma3', 'lfm2', 'mamba']) {
  test(`${architecture}: a later load starts warm, and replies as a cold one does`, async (t) => {
    const { start, files } = await setUp(t, architecture)
    const cold = await start(chat('Hello'))
    const [other, warm] = [await start(chat('Bye')), await start(chat('Hello'))]
    t.is(cold.cached, 0)
    t.ok(other.cached > SYSTEM.length && other.stats.promptTokens < 12)
    t.ok(cold.logprobs.length > 0)
    t.alike([warm.text, warm.logprobs], [cold.text, cold.logprobs])
    t.is(files().length, 1)
  })
}

test("the file is private, and holds nothing of the user's message", async (t) => {
  const { start, files, promptCacheDir } = await setUp(t)
  await start(chat('My PIN is 4711'))
  const tokensOf = (text) => Buffer.from(Int32Array.from(Buffer.from(text)).buffer)
  const content = fs.readFileSync(files()[0])
  t.alike(
    [SYSTEM, 'My PIN', '4711'].map((text) => content.includes(tokensOf(text))),
    [true, false, false]
  )
  if (os.platform() === 'win32') return
  t.alike(
    [promptCacheDir, files()[0]].map((each) => fs.statSync(each).mode & 0o777),
    [0o700, 0o600]
  )
})

test('models, scopes, system prompts and tools are kept apart', async (t) => {
  const { start, files } = await setUp(t)
  const tool = { type: 'function', name: 'pay', parameters: { type: 'object', properties: {} } }
  const source = await fileOf(t, randomModel('llama', { seed: 2 }))
  const config = { ctx_size: 4096, chat_template: vendoredTemplate('Qwen-Qwen2.5-7B-Instruct') }
  const kinds = [
    [chat('Hi')],
    [chat('Hi'), { cacheScope: 'ada' }],
    [chat('Hi'), { source }],
    [chat('Hi', `${SYSTEM} Be brief.`)],
    [[tool, ...chat('Hi')], { config }]
  ]
  for (const kind of kinds) t.is((await start(...kind)).cached, 0)
  for (const kind of kinds) t.ok((await start(...kind)).cached > SYSTEM.length)
  t.is(files().length, kinds.length)
})

test('config.system_prompt, a prefill and a new conversation share one file', async (t) => {
  const { start, files } = await setUp(t, 'lfm2')
  await start([{ role: 'system', content: SYSTEM }], { prefill: true })
  const cacheKey = path.join(await t.tmp(), 'chat')
  const options = { config: { system_prompt: SYSTEM }, cacheKey, saveCacheToDisk: true }
  const first = await start('Hi', options)
  t.ok(first.cached > SYSTEM.length)
  t.ok((await start('More', options)).cached > first.cached, "the conversation's state is longer")
  t.is(files().length, 1)
})

test('a template that prints the date first costs one evaluation for each date', async (t) => {
  const { start } = await setUp(t)
  const config = (date) => ({ chat_template: `{{ strftime_now('${date}') }}${TEMPLATES.unopened}` })
  const isWarm = async (date) => (await start(chat('Hi'), { config: config(date) })).cached > 0
  t.alike(
    [await isWarm('%Y'), await isWarm('%Y'), await isWarm('1%Y'), await isWarm('1%Y')],
    [false, true, false, true]
  )
})

test('a damaged file costs one evaluation, and is replaced', async (t) => {
  const { start, files } = await setUp(t)
  const { text } = await start(chat('Hi'))
  const whole = fs.readFileSync(files()[0])
  const flipped = Buffer.from(whole)
  flipped[whole.length >> 1] ^= 1
  for (const content of [flipped, whole.subarray(0, 300), '', 'Not ours']) {
    fs.writeFileSync(files()[0], content)
    const after = await start(chat('Hi'))
    t.alike([after.text, after.cached], [text, 0])
    t.ok(fs.readFileSync(files()[0]).equals(whole))
  }
})

test('promptCache: false neither reads nor writes', async (t) => {
  const { start, files } = await setUp(t)
  await start(chat('Hi'), { promptCache: false })
  t.alike(files(), [])
  await start(chat('Hi'))
  t.is((await start(chat('Hi'), { promptCache: false })).cached, 0)
})

test('a folder that cannot be made fails the load, and one that cannot be written is logged', async (t) => {
  const { promptCacheDir, logger } = await setUp(t)
  const model = await load(t, randomModel('llama'), { promptCacheDir, predict: 1 }, { logger })
  fs.rmdirSync(promptCacheDir)
  fs.writeFileSync(promptCacheDir, 'In the way')
  t.is((await ask(model, chat('Hi'))).stats.generatedTokens, 1)
  await model.unload()
  t.ok(/not stored in promptCacheDir/.test(logger.lines.error.join()))
  const loading = load(t, randomModel('llama'), { promptCacheDir })
  await fails(t, loading, 'MODEL_LOAD_FAILED', /folder .* for promptCacheDir/)
})
