// On SmolVLM-256M-Instruct, whose files `npm test` names in THINKCAP_TEST_VISION.
const test = require('brittle')
const { circle, jpeg, media, png, square } = require('../fixtures/pictures')
const { ask, env, load, needsModels } = require('../helpers')
const { differingTexts } = require('../helpers/languages')

const options = { ...needsModels('VISION'), timeout: 300_000 }

test('the real model tells pictures apart, and a cancel interrupts one', options, async (t) => {
  const files = JSON.parse(env('THINKCAP_TEST_VISION'))
  const model = await load(t, files.model, { predict: 16 }, { files })
  const about = (picture, content) => [media(picture), { role: 'user', content }]
  for (const [picture, colour, shape] of [
    [png(256, 256, square([220, 0, 0])), /red/i, /square/i],
    [jpeg(256, 256, circle([0, 0, 220])), /blue/i, /circle/i]
  ]) {
    const first = await ask(model, about(picture, 'What colour is the shape?'))
    const second = await ask(model, about(picture, 'What shape is this?'))
    t.ok(colour.test(first.text) && shape.test(second.text), first.text + second.text)
    t.alike([first.stats.visionEncodeMs > 0, second.stats.visionEncodeMs], [true, 0])
  }

  const response = await model.run(about(png(256, 256, circle([0, 200, 0])), 'What is this?'))
  for await (const event of response.events()) if (event.done > 0) break
  const { stats } = await response.result()
  t.ok(stats.stopReason === 'cancelled' && stats.promptTokens < 64, 'no piece was finished')
})

test("texts in many scripts get the tokens of the makers' tokenizer", options, async (t) => {
  t.alike(
    await differingTexts(await load(t, JSON.parse(env('THINKCAP_TEST_VISION')).model), 'smolvlm'),
    []
  )
})
