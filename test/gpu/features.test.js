// What loads a second file or keeps a second kind of state, on one GPU backend against the CPU.
const test = require('brittle')
const { SEEING_WORDS, randomProjector } = require('../fixtures/attachments')
const { MODELS_WITH_HEADS, randomModel, scriptedModel } = require('../fixtures/models')
const { media, png } = require('../fixtures/pictures')
const { TEMPLATES } = require('../fixtures/vocabulary')
const { ENDLESS, THINKER, ask, env, fileOf, load } = require('../helpers')

const backend = env('THINKCAP_TEST_BACKEND')
const options = { timeout: 900_000 }
const COMMON = { chat_template: TEMPLATES.opened, ctx_size: 256, predict: 16, ...ENDLESS }
const ON_GPU = { device: 'gpu', backend, openclCacheDir: env('THINKCAP_TEST_KERNELS') }
const ON_CPU = { speculative: 'off', gpu_layers: undefined }

// Passes if the GPU thinks what the CPU does without drafts. Returns the GPU's info and stats.
async function agrees(t, sources, config, prompt = 'Hi') {
  const files = {}
  for (const [key, source] of Object.entries(sources)) files[key] = await fileOf(t, source)
  const loaded = (more) => load(t, files.model, { ...COMMON, threads: 1, ...more }, { files })
  const [gpu, cpu] = [
    await loaded({ ...ON_GPU, ...config }),
    await loaded({ ...config, ...ON_CPU })
  ]
  const { reasoning, stats } = await ask(gpu, prompt)
  t.alike([gpu.info.backend, reasoning], [backend, (await ask(cpu, prompt)).reasoning])
  return { info: gpu.info, stats }
}

function qwenWithItsHeadApart() {
  const { model } = MODELS_WITH_HEADS.qwen35()
  const tensors = model.tensors.filter(({ name }) => !/^blk\.[01]\./.test(name))
  return { model, draftModel: { ...model, tensors } }
}

const HEADS = { ...MODELS_WITH_HEADS, 'qwen35, in a file of its own,': qwenWithItsHeadApart }

for (const [name, sources] of Object.entries(HEADS)) {
  test(`${backend}: the head of ${name} runs wherever the layers are`, options, async (t) => {
    for (const gpu_layers of [undefined, 2, 1]) {
      const { info } = await agrees(t, sources(), { speculative: 'mtp', gpu_layers })
      t.is(info.speculative, 'mtp')
    }
  })
}

test(`${backend}: a draft model drafts`, options, async (t) => {
  const model = scriptedModel(THINKER, { headSize: 64 }) // OpenCL has no flash attention for 32.
  const { info, stats } = await agrees(t, { model, draftModel: model }, { predict: 300 })
  t.alike([info.speculative, stats.draftTokens > 0], ['draft', true])
})

test(`${backend}: an image is seen`, options, async (t) => {
  const model = randomModel('llama', { words: SEEING_WORDS })
  const picture = media(png(48, 32, (x, y) => [5 * x, 7 * y, (x * y) % 256]))
  await agrees(t, { model, projectionModel: randomProjector('idefics3') }, {}, [picture])
})
