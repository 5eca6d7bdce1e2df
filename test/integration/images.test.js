// Images on random weights, whose every token depends on every pixel. real-vision.test.js has a real model.
const test = require('brittle')
const fs = require('fs')
const path = require('path')
const { SEEING_WORDS, randomProjector } = require('../fixtures/attachments')
const { randomModel } = require('../fixtures/models')
const { jpeg, media, png } = require('../fixtures/pictures')
const { TEMPLATES } = require('../fixtures/vocabulary')
const { EXACT, ask, fails, fileOf, load } = require('../helpers')

const shades = (x, y) => [5 * x, 7 * y, (x * y) % 256]
const [ONE, OTHER] = [png(48, 32, shades), png(48, 32, (x, y) => shades(x, y).reverse())]
const QUESTION = { role: 'user', content: 'What is it?' }
const PROJECTORS = { llama: 'idefics3', qwen2vl: 'qwen2vl_merger', lfm2: 'idefics3' }

async function loadSeeing(t, config, { architecture = 'llama', projector, ...more } = {}) {
  const files = {
    model: await fileOf(t, randomModel(architecture, { words: SEEING_WORDS })),
    projectionModel: await fileOf(t, projector ?? randomProjector(PROJECTORS[architecture])),
    ...more
  }
  return load(t, files.model, { ...EXACT, predict: 24, ...config }, { files })
}

const textOf = async (model, ...prompt) => (await ask(model, prompt)).text

for (const architecture of Object.keys(PROJECTORS)) {
  test(`${architecture}: an image in memory or in a saved chat is not encoded again`, async (t) => {
    const fresh = (config) => loadSeeing(t, config, { architecture })
    const model = await fresh()
    const options = { cacheKey: path.join(await t.tmp(), 'chat'), saveCacheToDisk: true }
    const opening = [media(ONE), media(OTHER), QUESTION]
    const { message, stats } = await ask(model, opening, {}, options)
    t.ok(model.info.vision && stats.visionEncodeMs > 0)
    t.is(stats.promptTokens, await model.countTokens(opening))

    const more = { role: 'user', content: 'More.' }
    const expected = await textOf(await fresh(), ...opening, message, more)
    const resumed = (each) => ask(each, [more], {}, { cacheKey: options.cacheKey })
    for (const result of [
      await ask(model, [...opening, message, more]),
      await resumed(await fresh())
    ]) {
      t.alike([result.text, result.stats.visionEncodeMs], [expected, 0])
    }
    const rebuilt = await resumed(await fresh({ parallel: 2 }))
    t.ok(rebuilt.text === expected && rebuilt.stats.visionEncodeMs > 0, 'the file has the images')

    const changed = [media(ONE), media(ONE), QUESTION]
    const result = await ask(model, changed)
    t.is(result.text, await textOf(await fresh(), ...changed))
    t.ok(result.stats.visionEncodeMs > 0)
  })
}

test('bytes, a path, a data URL and parts of a message are the same image', async (t) => {
  const model = await loadSeeing(t)
  const file = path.join(await t.tmp(), 'my picture é.png')
  fs.writeFileSync(file, ONE)
  const url = `data:image/png;base64,${ONE.toString('base64')}`
  const padded = new Uint8Array([0, ...ONE]).subarray(1)
  const before = { role: 'user', content: 'See:' }
  const expected = await textOf(model, before, media(ONE), QUESTION)
  for (const content of [file, url, padded, padded.slice().buffer]) {
    t.is(await textOf(model, before, media(content), QUESTION), expected)
  }
  const text = ({ content }) => ({ type: 'text', text: content })
  const content = [text(before), { type: 'image_url', image_url: { url } }, text(QUESTION)]
  t.is(await textOf(model, { role: 'user', content }), expected)
  t.not(await textOf(model, before, media(OTHER), QUESTION), expected)
})

test('each EXIF orientation gives the upright picture, and transparency is white', async (t) => {
  const model = await loadSeeing(t)
  const upright = await textOf(model, media(ONE), QUESTION)
  // For each stored pixel, where the standard puts it in the upright 48 by 32 picture.
  for (const [orientation, placeOf] of Object.entries({
    2: (x, y) => [47 - x, y],
    3: (x, y) => [47 - x, 31 - y],
    4: (x, y) => [x, 31 - y],
    5: (x, y) => [y, x],
    6: (x, y) => [47 - y, x],
    7: (x, y) => [47 - y, 31 - x],
    8: (x, y) => [y, 31 - x]
  })) {
    const size = orientation < 5 ? [48, 32] : [32, 48]
    const stored = png(...size, (x, y) => shades(...placeOf(x, y)), { orientation })
    t.is(await textOf(model, media(stored), QUESTION), upright, `orientation ${orientation}`)
  }
  // Grey blocks of 8 by 8 come through JPEG unchanged.
  const grey = (x, y) => Array(3).fill(40 * (x >> 3) + 8 * (y >> 3))
  const photo = jpeg(32, 48, (x, y) => grey(47 - y, x), { orientation: 6 })
  t.is(await textOf(model, media(photo)), await textOf(model, media(jpeg(48, 32, grey))))
  const plain = (colour) => textOf(model, media(png(8, 8, () => colour)))
  t.is(await plain([0, 0, 0, 0]), await plain([255, 255, 255]))
})

test('a stream gets a token between the images of another run', async (t) => {
  // LLaVA's projector puts no text between two images.
  const model = await loadSeeing(t, { parallel: 2 }, { projector: randomProjector('mlp') })
  await model.suspend()
  const stream = await model.run('Hi', { generationParams: { predict: 60 } })
  const images = Array(8).fill({ type: 'media', content: ONE })
  const seeing = await model.run([{ role: 'user', content: images }], {
    generationParams: { predict: 1 }
  })
  await model.countTokens('Hi') // Commands are taken in order, so both runs are now prepared.
  let chunks = 0
  stream.onUpdate(() => chunks++)
  const chunksMeanwhile = new Promise((resolve) => seeing.onFinish(() => resolve(chunks)))
  await model.resume()
  t.ok((await chunksMeanwhile) >= 7, `${await chunksMeanwhile} chunks`)
  await stream.result()
})

test('images go with budgets, batches, speculation and sliding', async (t) => {
  const config = { chat_template: TEMPLATES.opened, reasoning_budget: 40, predict: 64 }
  for (const architecture of ['llama', 'qwen2vl']) {
    const prompts = [[media(ONE), QUESTION], [QUESTION], [media(OTHER), media(OTHER), QUESTION]]
    const alone = await loadSeeing(t, config, { architecture })
    const busy = { ...config, parallel: 3, speculative: 'ngram', ubatch_size: 9 }
    const results = await ask(await loadSeeing(t, busy, { architecture }), prompts)
    for (const [index, { text, reasoning }] of results.entries()) {
      const expected = await ask(alone, prompts[index])
      t.alike([reasoning.length, reasoning, text], [40, expected.reasoning, expected.text])
    }
    const sliding = await loadSeeing(t, { ctx_size: 512, n_discarded: 32 }, { architecture })
    const history = [
      media(ONE),
      QUESTION,
      { role: 'assistant', content: 'x' },
      media(OTHER),
      QUESTION
    ]
    const { stats } = await ask(sliding, history, { predict: 600 })
    t.ok(stats.contextSlides > 1 && stats.generatedTokens === 600)
  }
})

test('a bad image gets a clear error, and harms no other run', async (t) => {
  const model = await loadSeeing(t, { parallel: 2 })
  const expected = await textOf(model, media(ONE), QUESTION)
  const black = () => [0, 0, 0]
  for (const [content, code, message] of [
    [Buffer.alloc(0), 'INVALID_ARGUMENT', /empty/],
    [Buffer.from('<html>Not found</html>'), 'INVALID_ARGUMENT', /unknown format/],
    [ONE.subarray(0, 200), 'INVALID_ARGUMENT', /damaged/],
    [jpeg(48, 32, shades).subarray(0, -50), 'INVALID_ARGUMENT', /cut off/],
    [Buffer.from('RIFF0000WEBPVP8 '), 'INVALID_ARGUMENT', /damaged/],
    [Buffer.from('0000ftypheic'), 'UNSUPPORTED', /HEIC.*compatible/],
    [png(1, 1, black, { claims: [9000, 9000] }), 'LIMIT_EXCEEDED', /9000 by 9000/],
    [png(201, 1, black), 'LIMIT_EXCEEDED', /as long as wide/],
    [new Uint8Array(50_000_001), 'LIMIT_EXCEEDED', /imageBytes/],
    ['missing.png', 'INVALID_ARGUMENT', /missing\.png/],
    ['https://example.org/a.png', 'INVALID_ARGUMENT', /bytes or path/],
    [7, 'INVALID_ARGUMENT', /bytes or path/]
  ]) {
    const other = textOf(model, media(ONE), QUESTION)
    await fails(t, ask(model, [media(content), QUESTION]), code, message)
    t.is(await other, expected)
  }
  for (const each of [model, await loadSeeing(t, {}, { architecture: 'qwen2vl' })]) {
    for (const size of [
      [1, 1],
      [60, 1],
      [1, 60]
    ]) {
      t.is((await textOf(each, media(png(...size, black)))).length, 24)
    }
  }
})

test('a missing or unfit projector is named', async (t) => {
  const blind = await load(t, randomModel('llama'))
  await fails(t, ask(blind, [media(ONE), QUESTION]), 'UNSUPPORTED', /files\.projectionModel/)
  for (const [projector, message] of [
    [randomProjector('idefics3', { width: 64 }), /mismatch.*published with this model/s],
    [randomModel('llama'), /no projector for images/]
  ]) {
    await fails(t, loadSeeing(t, {}, { projector }), 'MODEL_LOAD_FAILED', message)
  }
})
