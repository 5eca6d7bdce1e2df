// One GPU backend against the CPU. `npm run test:gpu` names the backend, and sets its driver up.
const test = require('brittle')
const fs = require('fs')
const { randomModel } = require('../fixtures/models')
const { TEMPLATES } = require('../fixtures/vocabulary')
const { ENDLESS, Llm, ask, env, fails, load, recorder } = require('../helpers')

const backend = env('THINKCAP_TEST_BACKEND')
const count = Number(env('THINKCAP_TEST_DEVICES'))
const openclCacheDir = env('THINKCAP_TEST_KERNELS')
const options = { timeout: 900_000 }

const COMMON = { chat_template: TEMPLATES.opened, ctx_size: 256, predict: 24, ...ENDLESS }
const onCpu = (t, config) => load(t, randomModel('llama'), { ...COMMON, ...config })

// A backend that failed to load would leave the CPU to pass these tests, so each load is checked.
async function onGpu(t, config) {
  const logger = recorder()
  const settings = { ...COMMON, device: 'gpu', backend, openclCacheDir, verbosity: 2, ...config }
  const model = await load(t, randomModel('llama'), settings, { logger })
  t.is(model.info.backend, backend)
  const caches = logger.lines.info.filter((line) => /KV buffer size/.test(line))
  t.ok(
    caches.length > 0 && caches.every((line) => line.toLowerCase().includes(backend)),
    `${caches}`
  )
  return Object.assign(model, { caches, warnings: logger.lines.warn })
}

const thought = async (model, params) => (await ask(model, 'Hi', params)).reasoning

test(`${backend}: the devices are listed`, (t) => {
  const devices = Llm.devices().filter((device) => device.backend === backend)
  t.is(devices.length, count)
  t.ok(devices.every((device) => device.name !== '' && device.memory > 0))
  t.is(Llm.devices().at(-1).backend, 'cpu')
})

test(`${backend}: greedy tokens equal the CPU's, and the budget holds`, options, async (t) => {
  const [gpu, cpu] = [await onGpu(t), await onCpu(t)]
  t.alike([gpu.info.gpuLayers, gpu.info.flashAttention], [3, true])
  t.alike([gpu.info.speculative, cpu.info.speculative], ['ngram', 'ngram'])
  t.is(await thought(gpu), await thought(cpu))
  const { reasoning, text, stats } = await ask(gpu, 'Hi', { reasoning_budget: 5 })
  t.alike([reasoning.length, text.length > 0, stats.backendDevice], [5, true, 'gpu'])
})

test(`${backend}: the question before the thought leaves no trace`, options, async (t) => {
  const params = { reasoning_budget: { max: 8 }, reasoning_budget_message: false }
  const { reasoning, stats } = await ask(await onGpu(t), 'Hi', params)
  t.ok(stats.trialTokens > 0)
  t.is(reasoning, await thought(await onCpu(t), { ...params, reasoning_budget: 8 }))
})

async function survivesASlide(t, model) {
  const { reasoning, stats } = await ask(model, 'x'.repeat(150), { predict: 140 })
  t.ok(stats.contextSlides > 0)
  t.ok(/^[a-z]{140}$/.test(reasoning), reasoning)
}

test(`${backend}: a context slide survives`, options, async (t) => {
  await survivesASlide(t, await onGpu(t))
})

test(`${backend}: drafts survive, though they make the GPU's buffers grow`, options, async (t) => {
  const model = await onGpu(t)
  await survivesASlide(t, model)
  t.ok((await ask(model, 'Hi', { predict: 60 })).stats.draftTokens > 0)
})

if (backend === 'vulkan') {
  test('vulkan: it is the default, and q8_0 KV works across a slide', options, async (t) => {
    const quantized = { cache_type_k: 'q8_0', cache_type_v: 'q8_0' }
    const gpu = await onGpu(t, { ...quantized, backend: 'auto' })
    t.is(
      await thought(gpu, { predict: 8 }),
      await thought(await onCpu(t, quantized), { predict: 8 })
    )
    await survivesASlide(t, gpu)
  })
}

if (backend === 'vulkan' && count === 1) {
  test('vulkan: layers are fitted by what their buffers really take', options, async (t) => {
    // A layer has 512 bytes of cache for a token. Thirteen and a half fit, beside the margin.
    const room = Llm.devices()[0].freeMemory - 256 * 2 ** 20
    const ctx_size = Math.round(room / 13.5 / 512)
    const fit = async (architecture) => {
      const logger = recorder()
      const config = { ...COMMON, device: 'gpu', ctx_size, ubatch_size: 2 }
      const source = randomModel(architecture, { layers: 24, kvHeads: 2 })
      const model = await load(t, source, config, { logger })
      const { gpuLayers } = model.info
      await model.unload()
      return [gpuLayers, logger.lines.warn.some((line) => /layers fit/.test(line))]
    }
    t.alike(await fit('llama'), [14, true], 'with the output layer')
    t.alike(await fit('gemma3'), [25, false], 'half of its layers have a small sliding window')
  })
}

if (count > 1) {
  test(`${backend}: main-gpu picks one device, and tensor-split uses both`, options, async (t) => {
    const second = await onGpu(t, { 'main-gpu': 1 })
    t.ok(second.caches.length === 1 && /1 KV/.test(second.caches[0]))
    const both = await onGpu(t, { 'tensor-split': '1,2' })
    t.alike([both.info.gpus.length, both.caches.length], [2, 2])
    t.is(await thought(both), await thought(await onCpu(t)))
  })
}

if (backend === 'opencl') {
  test('opencl: each quantized KV type is refused', async (t) => {
    for (const type of ['q4_0', 'q4_1', 'q5_0', 'q5_1', 'q8_0', 'iq4_nl']) {
      for (const key of ['cache_type_k', 'cache_type_v']) {
        await fails(t, onGpu(t, { [key]: type }), 'UNSUPPORTED_KV_CACHE_TYPE', /OpenCL/)
      }
    }
  })

  test('opencl: bf16 becomes f16 with a warning, instead of aborting', options, async (t) => {
    const gpu = await onGpu(t, { cache_type_k: 'bf16', cache_type_v: 'bf16' })
    t.alike([gpu.info.cacheTypeK, gpu.info.cacheTypeV], ['f16', 'f16'])
    t.ok(gpu.warnings.some((line) => /bf16/.test(line)))
    t.is(await thought(gpu), await thought(await onCpu(t)))
  })

  test('opencl: compiled kernels are kept in openclCacheDir', (t) => {
    t.ok(fs.readdirSync(openclCacheDir).some((name) => name.endsWith('.clbin')))
  })
}
