// On random weights. test/native/training-test.cpp checks the gradients and the data's masks.
const test = require('brittle')
const fs = require('fs')
const path = require('path')
const { randomModel } = require('../fixtures/models')
const { PACKAGE, ROOT, ask, fails, fileOf, load, recorder, runProgram } = require('../helpers')
const { CHATS, LESSONS, chatOf, recipe, train } = require('../helpers/training')

const { readTrainingFile } = require(`${PACKAGE}/dist/lib/finetune/data`)
const { planFinetune } = require(`${PACKAGE}/dist/lib/finetune/options`)

const pupil = (architecture = 'llama') => randomModel(architecture, { anyToken: true })
const checkpointOf = (options) => path.join(options.checkpointSaveDir, 'checkpoint.gguf')
const afterSteps = (handle, steps) =>
  new Promise((resolve) => handle.on('stats', (stats) => stats.global_steps >= steps && resolve()))

for (const architecture of ['llama', 'qwen2', 'qwen3', 'smollm3']) {
  test(`${architecture}: the adapter answers as trained, and the model as before`, async (t) => {
    const model = await load(t, pupil(architecture), { predict: 8 })
    const before = await ask(model, 'cat')
    const options = await recipe(t, { numberOfEpochs: 40, loraModules: 'ALL, output' })
    const handle = await model.finetune({
      ...options,
      validation: { type: 'dataset', path: options.trainDatasetDir }
    })
    const heard = []
    handle.on('stats', (stats) => heard.push(stats))
    const { status, path: lora, stats } = await handle.await()
    t.alike([status, stats.global_steps, stats.epochs_completed], ['COMPLETED', 160, 40])
    t.ok(stats.initial_val_loss > 4 && stats.val_loss < 0.1 && stats.val_accuracy === 1)
    t.alike([heard.length, heard[0].is_train, heard[4].is_train], [324, false, true])
    t.ok(heard[4].eta_ms > 0 && heard.at(-1).eta_ms === 0)
    t.is(lora, `${options.outputParametersDir}/trained-lora-adapter.gguf`)
    t.is((await ask(model, 'cat')).text, before.text)
    t.ok(model.info.flashAttention)

    const taught = await load(t, pupil(architecture), { lora, predict: 8 })
    for (const [question, answer] of LESSONS) t.is((await ask(taught, question)).text, answer)
  })
}

test('a run that is paused, unloaded and resumed in a new process equals an unbroken one', async (t) => {
  const file = await fileOf(t, pupil())
  const model = await load(t, file, { threads: 1 })
  const settings = { numberOfEpochs: 300, validation: 'split', batchSize: 256, warmupSteps: 5 }
  const whole = await train(model, await recipe(t, settings))

  const options = await recipe(t, settings)
  let steps = 0
  for (const stop of ['pause', 'unload']) {
    const handle = await model.finetune(options)
    await afterSteps(handle, steps + 3)
    await fails(t, model.run('Hi'), 'RUN_BUSY', /finetuned/)
    await fails(t, model.finetune(options), 'RUN_BUSY')
    await model[stop]()
    const { status, stats } = await handle.await()
    t.ok(status === 'PAUSED' && stats.global_steps > steps)
    steps = stats.global_steps
  }
  const { output } = await runProgram('finetune.js', [file, JSON.stringify(options)])
  t.ok(/COMPLETED/.test(output) && Number.parseInt(output, 10) >= steps, output)
  const resumed = path.join(options.outputParametersDir, 'trained-lora-adapter.gguf')
  t.ok(fs.readFileSync(resumed).equals(fs.readFileSync(whole.path)))
  t.alike(fs.readdirSync(options.checkpointSaveDir), [])
})

test('a cancel keeps the last checkpoint, and one that does not fit is left alone', async (t) => {
  const model = await load(t, pupil())
  const options = await recipe(t, { numberOfEpochs: 10_000, checkpointSaveSteps: 2 })
  const handle = await model.finetune(options)
  await afterSteps(handle, 3)
  await model.cancel()
  await fails(t, handle.await(), 'CANCELLED')

  const saved = fs.readFileSync(checkpointOf(options))
  await fails(t, model.finetune({ ...options, loraRank: 4 }), 'INVALID_ARGUMENT', /other loraRank/)
  const flipped = Buffer.from(saved)
  flipped[saved.length - 5] ^= 1
  for (const content of [flipped, saved.subarray(0, 5000), Buffer.from('My notes')]) {
    fs.writeFileSync(checkpointOf(options), content)
    await fails(t, model.finetune(options), 'CACHE_FAILED', /damaged.*left as it is/)
    t.ok(fs.readFileSync(checkpointOf(options)).equals(content))
  }
  t.is((await ask(model, 'Hi', { predict: 2 })).stats.generatedTokens, 2)
})

test('a pause that cannot save fails, and training goes on', async (t) => {
  const model = await load(t, pupil())
  const options = await recipe(t, { numberOfEpochs: 10_000 })
  const handle = await model.finetune(options)
  fs.writeFileSync(options.checkpointSaveDir, 'A file is in the way')
  await fails(t, model.pause(), 'CACHE_FAILED')
  fs.unlinkSync(options.checkpointSaveDir)
  await model.pause()
  t.is((await handle.await()).status, 'PAUSED')
})

test('a version 1 checkpoint resumes', async (t) => {
  const options = await recipe(t, { numberOfEpochs: 200, loraRank: 1, loraModules: 'attn_v' })
  fs.mkdirSync(options.checkpointSaveDir)
  fs.copyFileSync(path.join(ROOT, 'test/fixtures/checkpoint-v1.bin'), checkpointOf(options))
  const handle = await (await load(t, pupil())).finetune(options)
  const first = await new Promise((resolve) => handle.on('stats', resolve))
  t.ok(first.global_steps > 5)
  t.is((await handle.await()).stats.global_steps, 800)
})

test('data trains the same however it was saved, and a bad line is named', async (t) => {
  const logger = recorder()
  const model = await load(t, pupil(), {}, { logger })
  const adapterOf = async (...args) =>
    fs.readFileSync((await train(model, await recipe(t, ...args))).path)
  const messy = `\uFEFF\r\n${CHATS.join('  \r\n\r\n').replaceAll('"role":"user"', '"Role":"USER"')}\r\n`
  t.alike(await adapterOf({}, messy, 'data.txt'), await adapterOf({}))
  const asArray = JSON.stringify(CHATS.map(JSON.parse), null, 2)
  t.alike(await adapterOf({}, asArray, 'data.json'), await adapterOf({}))
  const withThought = (key) => CHATS[0].replace('"content":"meow"', `"${key}":"Hm.",$&`)
  const thinker = await adapterOf({}, withThought('reasoning_content'))
  t.unlike(thinker, await adapterOf({}, CHATS[0]))
  for (const key of ['reasoning', 'thinking'])
    t.alike(await adapterOf({}, withThought(key)), thinker)
  const longId = (id) => adapterOf({}, CHATS[0].replace('"meow"', id))
  t.alike(await longId('1234509876543210987'), await longId('"1234509876543210987"'))
  t.unlike(
    await adapterOf({}, CHATS.join('\n').replace('"meow"', '$&,"weight":0')),
    await adapterOf({})
  )
  const prose = { assistantLossOnly: 'false', contextLength: '8' }
  t.alike(
    await adapterOf(prose, '\uFEFFOne line.\r\nAnd another.\r\n', 'a.txt'),
    await adapterOf(prose, 'One line.\nAnd another.', 'a.txt')
  )
  const long = chatOf('Hi', 'x'.repeat(200))
  t.alike(await adapterOf({}, long), await adapterOf({ contextLength: 300 }, long))
  await adapterOf({ contextLength: 32 }, chatOf('Hi', 'x'.repeat(100)))
  t.ok(/1 chats .* longer than contextLength/.test(logger.lines.warn.join()))

  for (const [data, message, name] of [
    [`${CHATS[0]}\n\n{"messages": [`, /line 3: expected one JSON object/],
    [`${CHATS[0]}\r\n{"prompt": "Hi"}`, /line 2: expected a list of "messages"/],
    [CHATS[0].replace('assistant', 'bot'), /line 1: .*'bot'/],
    [CHATS[0].replace('assistant', 'user'), /line 1: .*no message of the assistant/],
    [`{"messages": ${'['.repeat(100_000)}`, /line 1: expected one JSON object/],
    [Buffer.from(`\uFEFF${CHATS[0]}`, 'utf16le'), /line 1: .*UTF-8/],
    [chatOf('x'.repeat(600), 'Hi'), /line 1: .*Set contextLength/],
    ['\n', /nothing to train on/],
    ['Plain text', /assistantLossOnly needs chats/, 'a.txt']
  ]) {
    await fails(t, model.finetune(await recipe(t, {}, data, name)), 'INVALID_ARGUMENT', message)
  }
})

test('a cancel or a pause counts while the data is still being read', async (t) => {
  const model = await load(t, pupil())
  const options = await recipe(t, { numberOfEpochs: 1000 })
  const cancelled = fails(t, model.finetune(options), 'CANCELLED')
  await model.cancel()
  await cancelled
  const paused = train(model, options)
  await model.pause()
  t.is((await paused).status, 'PAUSED')
})

test('what cannot be trained is refused up front', async (t) => {
  const options = await recipe(t)
  for (const architecture of ['gemma3', 'lfm2', 'mamba']) {
    const model = await load(t, randomModel(architecture))
    await fails(
      t,
      model.finetune(options),
      'UNSUPPORTED',
      new RegExp(`backward pass.*${architecture}`)
    )
  }
  const model = await load(t, pupil(), { n_discarded: 64, logit_bias: { '<|im_end|>': false } })
  for (const [change, code, message] of [
    [{ trainDatasetDir: undefined }, 'INVALID_ARGUMENT', /trainDatasetDir/],
    [{ trainDatasetDir: 'missing.jsonl' }, 'INVALID_ARGUMENT', /missing\.jsonl/],
    [{ loraModules: 'attn_x' }, 'INVALID_ARGUMENT', /attn_q/],
    [{ validation: { type: 'dataset' } }, 'INVALID_ARGUMENT', /validation/],
    [{ epochs: 2 }, 'INVALID_ARGUMENT', /Unknown key/],
    [{ outputParametersDir: options.trainDatasetDir }, 'CACHE_FAILED', /Cannot write/]
  ]) {
    await fails(t, model.finetune({ ...options, ...change }), code, message)
  }
  await model.run('Hi')
  await fails(t, model.finetune(options), 'RUN_BUSY', /unfinished runs/)
})

test('with no options, a killed run goes on from beside its output, and blocks no other', async (t) => {
  const model = await load(t, pupil())
  const options = await recipe(t, { numberOfEpochs: 30 })
  const firstStepOf = async (changes) => {
    const handle = await model.finetune({ ...options, ...changes })
    const first = await new Promise((resolve) => handle.on('stats', resolve))
    return [first.global_steps, fs.readFileSync((await handle.await()).path)]
  }
  const [start, unbroken] = await firstStepOf()

  // The file as a kill would leave it, without the wait of two minutes.
  const plan = planFinetune(options)
  t.is(plan.options.autosave_seconds, 120)
  plan.options.autosave_seconds = 0
  const autosave = `${plan.options.adapter_path}.checkpoint`
  const handle = await model.lifecycle.required.finetune(plan, readTrainingFile)
  await afterSteps(handle, 5)
  await model.suspend()
  const left = fs.readFileSync(autosave)
  await model.cancel()
  await model.resume()
  await fails(t, handle.await(), 'CANCELLED')
  t.absent(fs.existsSync(autosave), 'a cancel leaves nothing')

  fs.writeFileSync(autosave, left)
  const [resumedAt, resumed] = await firstStepOf()
  t.ok(resumedAt > 5 && resumed.equals(unbroken))
  t.absent(fs.existsSync(autosave))
  fs.writeFileSync(autosave, left)
  t.is((await firstStepOf({ numberOfEpochs: 2 }))[0], start)
  left[left.length - 100] ^= 1
  fs.writeFileSync(autosave, left)
  t.alike(await firstStepOf(), [start, unbroken], 'a damaged one is ignored')
})
