// Photos as phones and websites give them. A random projector's output depends on every pixel.
const test = require('brittle')
const sharp = require('sharp')
const { SEEING_WORDS, randomProjector } = require('../fixtures/attachments')
const { randomModel } = require('../fixtures/models')
const { media, png } = require('../fixtures/pictures')
const { EXACT, ask, fails, fileOf, load } = require('../helpers')

async function loadSeeing(t, config) {
  const files = {
    model: await fileOf(t, randomModel('qwen2vl', { words: SEEING_WORDS })),
    projectionModel: await fileOf(t, randomProjector('qwen2vl_merger'))
  }
  return load(t, files.model, { ...EXACT, predict: 24, ...config }, { files })
}

const textOf = async (model, image) => (await ask(model, [media(await image)])).text
const plain = (width, height, background = '#808080') =>
  sharp({ create: { width, height, channels: 3, background }, limitInputPixels: false })

test('WebP is read: lossless, lossy, turned and animated', async (t) => {
  const model = await loadSeeing(t)
  const drawn = png(48, 32, (x, y) => [5 * x, 7 * y, (x * y) % 256])
  const raw = Buffer.from(
    Array.from({ length: 48 * 32 }, (_, at) => [
      5 * (at % 48),
      7 * Math.floor(at / 48),
      ((at % 48) * Math.floor(at / 48)) % 256
    ]).flat()
  )
  const picture = () => sharp(raw, { raw: { width: 48, height: 32, channels: 3 } })
  const lossless = (image) => image.webp({ lossless: true }).toBuffer()
  const expected = await textOf(model, drawn)
  t.is(await textOf(model, lossless(picture())), expected)
  t.is(
    await textOf(model, lossless(picture().rotate(-90).withMetadata({ orientation: 6 }))),
    expected
  )
  const frames = [await picture().png().toBuffer(), await plain(48, 32).png().toBuffer()]
  t.is(await textOf(model, lossless(sharp(frames, { join: { animated: true } }))), expected)

  const lossy = await picture().webp().toBuffer()
  t.is(await textOf(model, lossy), await textOf(model, sharp(lossy).png().toBuffer()))
  await fails(t, textOf(model, lossy.subarray(0, -40)), 'INVALID_ARGUMENT', /damaged/)
})

test('a JPEG may be progressive, grey or CMYK', async (t) => {
  const model = await loadSeeing(t)
  const white = () => plain(48, 32, '#fff')
  const expected = await textOf(model, white().png().toBuffer())
  for (const image of [
    white().jpeg({ progressive: true }),
    white().toColourspace('b-w').jpeg(),
    white().toColourspace('cmyk').jpeg()
  ]) {
    t.is(await textOf(model, image.toBuffer()), expected)
  }
})

test("a phone's photo is scaled to leave most of the context free", {
  timeout: 120_000
}, async (t) => {
  const model = await loadSeeing(t, { ctx_size: 1024 })
  const bare = await model.countTokens([{ role: 'user', content: '' }])
  const photo = await plain(4032, 3024).jpeg().toBuffer()
  const tokensOn = async (each) => (await each.countTokens([media(photo)])) - bare
  const [usual, fewer] = [
    await tokensOn(model),
    await tokensOn(await loadSeeing(t, { image_max_tokens: 64 }))
  ]
  t.ok(usual > 200 && usual <= 256 && fewer > 40 && fewer <= 64, `${usual} ${fewer}`)

  const expected = await textOf(model, photo)
  t.is(await textOf(model, plain(12000, 9000).jpeg({ optimiseCoding: false }).toBuffer()), expected)
  t.is(await textOf(model, plain(1200, 900).png().toBuffer()), expected)
  t.not(await textOf(model, plain(1200, 900, '#208040').png().toBuffer()), expected)
})
