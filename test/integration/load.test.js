const test = require('brittle')
const fs = require('fs')
const path = require('path')
const { scriptedModel, writeModel, writeShards } = require('../fixtures/models')
const { TEMPLATES } = require('../fixtures/vocabulary')
const {
  BRIEF,
  Llm,
  abortable,
  ask,
  fails,
  fileOf,
  load,
  loadScript,
  recorder
} = require('../helpers')

test('info tells what was resolved', async (t) => {
  const model = await loadScript(t, BRIEF, {
    ctx_size: '512',
    'cache-type-k': ' Q8_0',
    parallel: 2
  })
  // templates.test.js has the facts of the file.
  const { device, name, parameters, bytes, quantization, trainedContext, ...info } = model.info
  t.is(device, Llm.devices().at(-1).name)
  t.alike(info, {
    backend: 'cpu',
    gpus: [],
    gpuLayers: 0,
    gpuCheck: null,
    threads: 1,
    flashAttention: true,
    cacheTypeK: 'q8_0',
    cacheTypeV: 'f16',
    contextSize: 512,
    contextPerRun: 256,
    parallel: 2,
    speculative: 'ngram',
    vision: false,
    audio: false,
    architecture: 'llama',
    reasoning: { startTag: '<think>', endTag: '</think>', forcedOpen: false },
    tools: false,
    sampling: {
      temp: 0,
      top_k: 40,
      top_p: 0.95,
      min_p: 0.05,
      repeat_penalty: 1,
      repeat_last_n: 64,
      presence_penalty: 0,
      frequency_penalty: 0
    }
  })
  await model.unload()
  t.is(model.info, null)
})

test('progress rises to 1', async (t) => {
  const model = new Llm({
    files: { model: await fileOf(t, scriptedModel(BRIEF)) },
    config: { device: 'cpu' }
  })
  const seen = []
  await model.load({ onProgress: (fraction) => seen.push(fraction) })
  await model.unload()
  t.alike(
    seen,
    seen.toSorted((a, b) => a - b)
  )
  t.is(seen.at(-1), 1)
})

test('a load is cancelled by its signal or by unload, and can be tried again', async (t) => {
  const model = new Llm({
    files: { model: await fileOf(t, scriptedModel(BRIEF)) },
    config: { device: 'cpu' }
  })
  const signal = abortable()
  await fails(t, model.load({ signal, onProgress: () => signal.abort() }), 'CANCELLED')
  await fails(t, model.load({ signal }), 'CANCELLED')
  await Promise.all([fails(t, model.load(), 'CANCELLED'), model.unload()])
  await Promise.all([model.load(), model.load()])
  t.is((await ask(model, 'Hi')).text, 'Forty-two.')
  await model[Symbol.asyncDispose]()
  await fails(t, model.run('Hi'), 'NOT_LOADED')
})

test('shards load in any order, or from any one of them', async (t) => {
  const [first, second] = writeShards(path.join(await t.tmp(), 'my model é'), scriptedModel(BRIEF))
  for (const files of [[first, second], [second, first], first, [second]]) {
    const model = await load(t, files)
    t.is((await ask(model, 'Hi')).text, 'Forty-two.')
    await model.unload() // Windows cannot remove a file that is mapped.
  }
  fs.unlinkSync(second)
  await fails(t, load(t, first), 'MODEL_LOAD_FAILED', /00002-of-00002.gguf: no such file/)
})

test('a file that is no usable model gets an error that names the cause', async (t) => {
  const folder = await t.tmp()
  const whole = fs.readFileSync(await fileOf(t, scriptedModel(BRIEF)))
  const file = path.join(folder, 'bad.gguf')
  await fails(t, load(t, file), 'MODEL_LOAD_FAILED', /no such file/)
  await fails(t, load(t, folder), 'MODEL_LOAD_FAILED', /directory/)
  for (const [content, cause] of [
    ['', /empty/],
    ['just text', /not a GGUF/],
    ['\uFEFF\n<!DOCTYPE html><title>404</title>', /HTML page/],
    ['version https://git-lfs.github.com/spec/v1', /git lfs pull/],
    [whole.subarray(0, 4), /cut off/],
    [whole.subarray(0, 1000), /cut off/],
    [whole.subarray(0, whole.length - 100), /cut off/]
  ]) {
    fs.writeFileSync(file, content)
    await fails(t, load(t, file), 'MODEL_LOAD_FAILED', cause)
  }
  for (const [metadata, cause] of [
    [{ 'llama.pooling_type': ['u32', 1] }, /embedding model/],
    [{ 'llama.attention.causal': ['bool', false] }, /embedding model/],
    [{ 'general.architecture': ['string', 'bert'] }, /embedding model/],
    [
      { 'general.architecture': ['string', 'llada'], 'llada.attention.causal': ['bool', false] },
      /a diffusion model \(llada\)/
    ],
    [{ 'general.architecture': ['string', 'future'] }, /future/],
    [{ 'general.architecture': ['u32', 7] }, /no architecture/],
    [{ 'llama.block_count': ['u32', 2] }, /blk\.1/],
    [{ 'tokenizer.chat_template': ['string', '{% if %}'] }, /chat_template/]
  ]) {
    writeModel(file, scriptedModel(BRIEF, { metadata }))
    await fails(t, load(t, file), 'MODEL_LOAD_FAILED', cause)
  }
})

test('quantized KV on OpenCL is refused before any file or device is looked for', async (t) => {
  for (const type of ['q4_0', 'q5_1', 'q8_0', 'iq4_nl', 'tbq3_0', 'pq4_0']) {
    const config = { device: 'gpu', backend: 'opencl', 'cache-type-k': type }
    await fails(
      t,
      load(t, 'nowhere.gguf', config),
      'UNSUPPORTED_KV_CACHE_TYPE',
      /f32, f16 or bf16.*Vulkan.*CPU/
    )
  }
})

test('a BitNet file has flash attention off, unless the config turns it on', async (t) => {
  const ternary = scriptedModel(BRIEF, { metadata: { 'general.file_type': ['u32', 37] } })
  t.is((await load(t, ternary)).info.flashAttention, false)
  t.is((await load(t, ternary, { 'flash-attn': 'ON' })).info.flashAttention, true)
  const quantized = { flash_attn: 'auto', cache_type_v: 'q8_0' }
  await fails(
    t,
    load(t, ternary, quantized),
    'UNSUPPORTED_KV_CACHE_TYPE',
    /cache-type-v.*flash-attn/
  )
})

test('without a GPU the default falls back with a warning, and a named backend fails', {
  skip: Llm.devices().length > 1
}, async (t) => {
  const logger = recorder()
  const model = await loadScript(t, BRIEF, { device: undefined }, { logger })
  t.is(model.info.backend, 'cpu')
  t.alike(logger.lines.warn, ['Found no usable GPU, so the model runs on the CPU.'])
  await fails(t, loadScript(t, BRIEF, { device: 'gpu', backend: 'vulkan' }), 'BACKEND_UNAVAILABLE')
})

test("verbosity decides how much of llama.cpp's log the logger gets", async (t) => {
  const [quiet, chatty] = [recorder(), recorder()]
  await loadScript(t, BRIEF, {}, { logger: quiet })
  await loadScript(t, BRIEF, { verbosity: '2' }, { logger: chatty })
  t.alike(Object.values(quiet.lines).flat(), [])
  t.ok(chatty.lines.info.length > 10)
})

test('a chat template comes from text or a file, with a BOM and CRLF or without', async (t) => {
  const file = path.join(await t.tmp(), 'chat.jinja')
  const saved = `\uFEFF${TEMPLATES.opened.replaceAll('\n', '\r\n')}\r\n`
  fs.writeFileSync(file, saved)
  for (const template of [TEMPLATES.opened, saved, file]) {
    const model = await loadScript(t, BRIEF, { chat_template: template })
    t.ok(model.info.reasoning.forcedOpen)
    t.is(await model.countTokens('Hi'), 11)
  }
  await fails(t, loadScript(t, BRIEF, { chat_template: 'llama3' }), 'INVALID_ARGUMENT', /Jinja/)
  await fails(
    t,
    loadScript(t, BRIEF, { chat_template: '{% if %}' }),
    'INVALID_ARGUMENT',
    /not valid Jinja/
  )
})
