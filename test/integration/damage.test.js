// A header that is cut off, or fails one of llama.cpp's checks, is an error and not a crash.
const test = require('brittle')
const fs = require('fs')
const { randomProjector } = require('../fixtures/attachments')
const { MODELS_WITH_HEADS, changed, randomModel, seeded } = require('../fixtures/models')
const { media, png } = require('../fixtures/pictures')
const { Llm, ask, fails, fileOf, load, runProgram } = require('../helpers')

test("a header that fails one of llama.cpp's assertions is an error", async (t) => {
  const model = changed(randomModel('llama'), { 'llama.expert_used_count': ['u32', 3] })
  await fails(t, load(t, model), 'MODEL_LOAD_FAILED', /fails a check of llama\.cpp/)
  const negative = changed(randomModel('llama'), {
    'llama.attention.layer_norm_rms_epsilon': ['f32', -1]
  })
  await fails(t, load(t, negative), 'MODEL_LOAD_FAILED', /damaged at llama/)
  const projector = changed(randomProjector('idefics3'), {
    'clip.vision.patch_size': ['string', '8']
  })
  const files = {
    model: await fileOf(t, randomModel('llama')),
    projectionModel: await fileOf(t, projector)
  }
  await fails(t, load(t, files.model, {}, { files }), 'MODEL_LOAD_FAILED')
})

test('sizes that llama.cpp would only trip over while computing are errors', async (t) => {
  for (const [architecture, key, value, cause] of [
    ['gemma4', 'rope.dimension_count', 0, /rope dimensions/],
    ['gemma4', 'rope.dimension_count', 63, /rope dimensions/],
    ['gemma4', 'rope.dimension_count_swa', 66, /rope dimensions/],
    ['qwen2vl', 'rope.dimension_sections', [0, 0, 0, 8], /rope dimensions/],
    ['qwen35', 'rope.dimension_sections', [22, 22, 21, 0], /rope dimensions/],
    ['qwen35', 'full_attention_interval', 0, /full_attention_interval/],
    ['qwen35', 'nextn_predict_layers', 1, /full_attention_interval/]
  ]) {
    const model = changed(randomModel(architecture), { [`${architecture}.${key}`]: ['u32', value] })
    await fails(t, load(t, model), 'MODEL_LOAD_FAILED', cause)
  }
})

test('wrong rope dimensions are an error in an embedder too', async (t) => {
  const model = changed(randomModel('gemma4'), { 'gemma4.rope.dimension_count': ['u32', 63] })
  const files = { model: await fileOf(t, model) }
  const embedder = new Llm.Embedder({ files, config: { device: 'cpu', pooling: 'last' } })
  t.teardown(() => embedder.unload())
  await fails(t, embedder.load(), 'MODEL_LOAD_FAILED', /rope dimensions/)
})

test('wrong rope dimensions are an error in a head for multi-token prediction too', async (t) => {
  const { model, draftModel } = MODELS_WITH_HEADS.gemma4()
  const head = changed(draftModel, { 'gemma4-assistant.rope.dimension_count': ['u32', 63] })
  const files = { model: await fileOf(t, model), draftModel: await fileOf(t, head) }
  await fails(t, load(t, model, {}, { files }), 'MODEL_LOAD_FAILED', /rope dimensions/)
})

test("a projector's impossible sizes are errors", async (t) => {
  const model = await fileOf(t, randomModel('llama'))
  const prompt = [media(png(8, 8, () => [0, 0, 0]))]
  for (const [kind, key, value, code] of [
    ['idefics3', 'image_size', 0, 'MODEL_LOAD_FAILED'],
    ['idefics3', 'preproc_image_size', 32832, 'MODEL_LOAD_FAILED'],
    ['idefics3', 'patch_size', 24, 'INVALID_ARGUMENT'],
    ['gemma3', 'attention.head_count', 3, 'BACKEND_FAILED']
  ]) {
    const projector = changed(randomProjector(kind), { [`clip.vision.${key}`]: ['u32', value] })
    const files = { model, projectionModel: await fileOf(t, projector) }
    const look = async () => ask(await load(t, model, {}, { files }), prompt)
    await fails(t, look, code, /damaged|projector/)
  }
})

test('a header that is cut off anywhere is an error', {
  timeout: 300_000
}, async (t) => {
  const file = await fileOf(t, randomModel('llama'))
  const size = fs.readFileSync(file).lastIndexOf('.weight') + 48
  const random = seeded(1)
  const places = Array.from({ length: 100 }, () => Math.floor(random() * size))
  const { output } = await runProgram('damage.js', [file, places.join()])
  t.is(output.trim().split('\n').at(-1), 'done')
})
