// A damaged header is an error, and never a crash.
const test = require('brittle')
const fs = require('fs')
const { PROJECTOR_KINDS, SEEING_WORDS, randomProjector } = require('../fixtures/attachments')
const { changed, randomModel, seeded } = require('../fixtures/models')
const { media, png } = require('../fixtures/pictures')
const { ask, fails, fileOf, load, runProgram } = require('../helpers')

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

test("a projector's impossible sizes are errors", async (t) => {
  const model = await fileOf(t, randomModel('llama'))
  const prompt = [media(png(8, 8, () => [0, 0, 0]))]
  for (const [kind, key, value, code] of [
    ['idefics3', 'image_size', 0, 'MODEL_LOAD_FAILED'],
    ['idefics3', 'preproc_image_size', 32832, 'MODEL_LOAD_FAILED'],
    ['idefics3', 'patch_size', 24, 'INVALID_ARGUMENT'],
    ['gemma3', 'attention.head_count', 3, 'BACKEND_FAILED'],
    ['mlp', 'image_size', 40, 'BACKEND_FAILED']
  ]) {
    const projector = changed(randomProjector(kind), { [`clip.vision.${key}`]: ['u32', value] })
    const files = { model, projectionModel: await fileOf(t, projector) }
    const look = async () => ask(await load(t, model, {}, { files }), prompt)
    await fails(t, look, code, /damaged|projector/)
  }
})

for (const [kind, architecture] of Object.entries(PROJECTOR_KINDS)) {
  test(`${kind}: a flipped bit in the name of any tensor is an error, and a spare tensor is not`, async (t) => {
    const model = await fileOf(t, randomModel(architecture, { words: SEEING_WORDS }))
    const { metadata, tensors } = randomProjector(kind)
    const loadWith = async (changed) => {
      const projectionModel = await fileOf(t, { metadata, tensors: changed })
      return load(t, model, { predict: 1 }, { files: { model, projectionModel } })
    }
    for (const tensor of tensors) {
      // This makes LLaVA's mm.0 and mm.2 into mm.1 and mm.3, which are other models' names.
      const name = tensor.name.replace(/(?<=^...)./, (c) =>
        String.fromCharCode(c.charCodeAt(0) ^ 1)
      )
      const renamed = tensors.map((each) => (each === tensor ? { ...each, name } : each))
      await fails(t, loadWith(renamed), 'MODEL_LOAD_FAILED', /damaged at|unable to find tensor/)
    }
    const seeing = await loadWith([...tensors, { ...tensors[0], name: 'v.blk.9.attn_q.weight' }])
    t.is((await ask(seeing, [media(png(8, 8, () => [0, 0, 0]))])).stats.generatedTokens, 1)
  })
}

test('a norm that comes last, and has a bit of its type flipped, is an error', async (t) => {
  const { metadata, tensors } = randomModel('llama')
  const name = 'output_norm.weight'
  tensors.push(
    ...tensors.splice(
      tensors.findIndex((each) => each.name === name),
      1
    )
  )
  const file = await fileOf(t, { metadata, tensors })
  const bytes = fs.readFileSync(file)
  for (const type of [1, 2, 8]) {
    bytes[bytes.indexOf(name) + name.length + 12] = type
    fs.writeFileSync(file, bytes)
    await fails(t, load(t, file), 'MODEL_LOAD_FAILED', /damaged at output_norm/)
  }
})

test('a header that is cut off, or has a bit flipped, loads or is an error', {
  timeout: 300_000
}, async (t) => {
  const file = await fileOf(t, randomModel('llama'))
  const size = fs.readFileSync(file).lastIndexOf('.weight') + 48
  const random = seeded(1)
  const places = Array.from({ length: 300 }, (_, i) =>
    Math.floor(random() * size * (i % 6 ? 8 : -1))
  )
  const { output } = await runProgram('damage.js', [file, places.join()])
  t.is(output.trim().split('\n').at(-1), 'done')
})
