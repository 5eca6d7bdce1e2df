// Sound on random weights. test/slow/sound.test.js compares the same with llama.cpp's own tool.
const test = require('brittle')
const fs = require('fs')
const path = require('path')
const {
  SEEING_WORDS,
  SOUND_KINDS,
  randomProjector,
  randomSoundProjector
} = require('../fixtures/attachments')
const { randomModel, seeded } = require('../fixtures/models')
const { media, png } = require('../fixtures/pictures')
const { flac, mp3, tone, wav } = require('../fixtures/sounds')
const { EXACT, Llm, PACKAGE, ask, fails, fileOf, load, loadRandom } = require('../helpers')
const { streamPair } = require('../helpers/streams')

const { connect, serve } = require(`${PACKAGE}/dist/lib/worklet`)

const [LOW, HIGH] = [tone(1), tone(1, { pitch: 900 })]
const QUESTION = { role: 'user', content: 'What is it?' }
const PICTURE = png(48, 32, (x, y) => [x, y, 0])

async function loadWith(t, projector, { architecture = 'llama', ...config } = {}) {
  const files = {
    model: await fileOf(t, randomModel(architecture, { words: SEEING_WORDS })),
    projectionModel: await fileOf(t, projector)
  }
  return load(t, files.model, { ...EXACT, predict: 24, ctx_size: 4096, ...config }, { files })
}

const loadHearing = (t, config) => loadWith(t, randomSoundProjector('gemma4ua'), config)
const textOf = async (model, sound) => (await ask(model, [media(sound), QUESTION])).text

for (const kind of Object.keys(SOUND_KINDS)) {
  test(`${kind}: a saved chat keeps its sound, which is not encoded again`, async (t) => {
    const fresh = (config) => loadWith(t, randomSoundProjector(kind), config)
    const model = await fresh()
    t.alike([model.info.audio, model.info.vision], [true, false])
    const options = { cacheKey: path.join(await t.tmp(), 'chat'), saveCacheToDisk: true }
    const opening = [media({ samples: LOW, sampleRate: 16000 }), QUESTION]
    const { message, stats } = await ask(model, opening, {}, options)
    t.ok(stats.visionEncodeMs > 0)
    t.is(stats.promptTokens, await model.countTokens(opening))
    t.ok((await model.renderPrompt(opening)).includes('[sound]'))

    const more = { role: 'user', content: 'More.' }
    const expected = (await ask(await fresh(), [...opening, message, more])).text
    const resumed = (each) => ask(each, [more], {}, { cacheKey: options.cacheKey })
    const warm = await resumed(await fresh())
    t.alike([warm.text, warm.stats.visionEncodeMs], [expected, 0])
    const rebuilt = await resumed(await fresh({ parallel: 2 }))
    t.ok(rebuilt.text === expected && rebuilt.stats.visionEncodeMs > 0, 'the file has the sound')
    const [{ content }] = await Llm.readConversation(options.cacheKey)
    t.ok(wav(LOW).equals(content[0].content))
  })
}

test('a WAV, a FLAC, a path and samples of the same sound give the same reply', async (t) => {
  const model = await loadHearing(t)
  const file = path.join(await t.tmp(), 'my voice é.wav')
  fs.writeFileSync(file, wav(LOW))
  const floats = Float32Array.from(LOW, (sample) => sample / 2 ** 15)
  const expected = await textOf(model, wav(LOW))
  for (const [name, sound] of Object.entries({
    path: file,
    stereo: wav(LOW, { channels: 2 }),
    'WAV of floats': wav(floats),
    FLAC: flac(LOW),
    'FLAC of unknown length': flac(LOW, { count: 0 }),
    integers: { samples: LOW, sampleRate: 16000 },
    floats: { samples: floats, sampleRate: '16000' },
    list: { samples: [...floats], sampleRate: 16000 }
  })) {
    t.is(await textOf(model, sound), expected, name)
  }
  const part = {
    type: 'input_audio',
    input_audio: { data: wav(LOW).toString('base64'), format: 'wav' }
  }
  t.is((await ask(model, [{ role: 'user', content: [part] }, QUESTION])).text, expected)
  t.not(await textOf(model, wav(HIGH)), expected)

  const [near, far] = streamPair()
  serve(model, far)
  t.teardown(() => near.destroy())
  const remote = connect(near)
  for (const samples of [LOW, floats, Float64Array.from(floats)]) {
    t.is(await textOf(remote, { samples, sampleRate: 16000 }), expected, 'through the worklet')
  }
})

test('a sound takes tokens by its length, whatever its rate or its format', async (t) => {
  const model = await loadHearing(t)
  const tokensOf = (sound) => model.countTokens([media(sound)])
  const second = await tokensOf(wav(LOW))
  t.is(await tokensOf(wav(tone(3))), second + 50)
  for (const rate of [8000, 44100, 48000]) {
    t.ok(Math.abs((await tokensOf(wav(tone(1, { rate }), { rate }))) - second) <= 1, `${rate} Hz`)
  }
  t.is(Math.round(((await tokensOf(mp3())) - second) / 25), 16, 'an MP3 of 17 seconds')
})

test('a model with positions in several dimensions hears too', async (t) => {
  const model = await loadHearing(t, { architecture: 'qwen2vl' })
  t.not(await textOf(model, wav(LOW)), await textOf(model, wav(HIGH)))
})

test('a bad sound gets an error that names the cause, and the model stays usable', async (t) => {
  const model = await loadHearing(t)
  const expected = await textOf(model, wav(LOW))
  const refuses = (sound, ...how) => fails(t, () => textOf(model, sound), ...how)
  await refuses(wav(LOW).subarray(0, 30), 'INVALID_ARGUMENT', /sound is damaged/)
  await refuses(flac(LOW).subarray(0, 20000), 'INVALID_ARGUMENT', /sound is damaged/)
  await refuses(Buffer.from(`ID3${'x'.repeat(5000)}`), 'INVALID_ARGUMENT', /sound is damaged/)
  await refuses(wav(Float32Array.from(LOW).fill(NaN, 99, 100)), 'INVALID_ARGUMENT', /not a number/)
  await refuses(wav(LOW.subarray(0, 1)), 'INVALID_ARGUMENT', /shorter than/)
  await refuses({ samples: [], sampleRate: 16000 }, 'INVALID_ARGUMENT', /empty/)
  await refuses({ samples: LOW }, 'INVALID_ARGUMENT', /sampleRate/)
  await refuses({ samples: LOW, sampleRate: 16000, channels: 2 }, 'INVALID_ARGUMENT', /channels/)
  await refuses({ samples: [...LOW], sampleRate: 16000 }, 'INVALID_ARGUMENT', /Int16Array/)
  await refuses(Buffer.from('\0\0\0\x20ftypM4A \0\0\0\0'), 'UNSUPPORTED', /M4A.*WAV/)
  await refuses(Buffer.from('OggS\0\x02'), 'UNSUPPORTED', /Ogg/)
  await refuses(PICTURE, 'UNSUPPORTED', /takes only sound/)
  await refuses(wav(LOW, { rate: 8 }), 'LIMIT_EXCEEDED', /soundSeconds/)
  await refuses(
    { samples: new Int16Array(1_801_000), sampleRate: 1000 },
    'LIMIT_EXCEEDED',
    /soundSeconds/
  )
  await refuses(wav(new Int16Array(200_000), { rate: 1000 }), 'CONTEXT_OVERFLOW')
  t.is(await textOf(model, wav(LOW)), expected)

  const seeing = await loadWith(t, randomProjector('idefics3'))
  t.alike([seeing.info.audio, seeing.info.vision], [false, true])
  await fails(t, () => textOf(seeing, wav(LOW)), 'UNSUPPORTED', /takes only images/)
  await fails(
    t,
    async () => textOf(await loadRandom(t), wav(LOW)),
    'UNSUPPORTED',
    /a sound.*no projector/
  )
})

test('a file with random damage is heard or refused', { timeout: 120_000 }, async (t) => {
  const model = await loadHearing(t)
  const random = seeded(46)
  const codes = new Set()
  for (const whole of [wav(tone(0.25)), flac(tone(0.25)), mp3().subarray(0, 6000)]) {
    for (let round = 0; round < 60; round++) {
      const file = Buffer.from(whole)
      for (let hit = 0; hit < 3; hit++) {
        file[4 + Math.floor(random() ** 4 * (file.length - 4))] = Math.floor(256 * random())
      }
      codes.add(
        await model.countTokens([media(file)]).then(
          () => 'heard',
          ({ code }) => code
        )
      )
    }
  }
  const expected = ['heard', 'INVALID_ARGUMENT', 'UNSUPPORTED', 'LIMIT_EXCEEDED']
  t.alike(
    [...codes].filter((code) => !expected.includes(code)),
    []
  )
  t.ok(codes.has('heard') && codes.has('INVALID_ARGUMENT'))
})
