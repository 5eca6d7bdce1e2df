// We hear what llama.cpp's own tool hears. With random weights, each token depends on all the samples.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { toolPath } = require('../../bench/lib/upstream')
const { SOUND_KINDS, randomSoundProjector } = require('../fixtures/attachments')
const { randomModel } = require('../fixtures/models')
const { media } = require('../fixtures/pictures')
const { flac, mp3, tone, wav } = require('../fixtures/sounds')
const { EXACT, ask, fileOf, load } = require('../helpers')
const { exec } = require('../helpers/processes')

const SOUNDS = {
  'mono.wav': wav(tone(25, { pitch: 100 })),
  'stereo.wav': wav(tone(25, { rate: 44100, pitch: 20 }), { rate: 44100, channels: 2 }),
  'long.wav': wav(tone(35, { pitch: 5 })),
  'tone.flac': flac(tone(25, { pitch: 1500 })),
  'speech.mp3': mp3()
}
const TEMPLATE = '{% for message in messages %}{{ message.content }}{% endfor %}'
const FLAGS = '-p ? -n 32 -c 4096 --temp 0 -t 1 -fa off -ctk f32 -ctv f32 --jinja --no-warmup'

// The tool prints from another thread, and does not wait for that thread when it exits. So on a busy
// machine the end of its output may be lost. Whole output ends in an empty line.
async function replyOfTool(command) {
  for (let tries = 0; tries < 10; tries++) {
    const { stdout } = await exec([...command, ...FLAGS.split(' ')])
    if (/\S\s*\n\n$/.test(stdout)) return stdout.trim()
  }
  throw new Error('llama-mtmd-cli never printed a whole reply')
}

for (const kind of Object.keys(SOUND_KINDS)) {
  for (const architecture of ['llama', 'qwen2vl']) {
    test(`${kind} on ${architecture}: the reply is llama-mtmd-cli's`, {
      timeout: 1_800_000
    }, async (t) => {
      const files = {
        model: await fileOf(t, randomModel(architecture)),
        projectionModel: await fileOf(t, randomSoundProjector(kind))
      }
      const config = { ...EXACT, predict: 32, ctx_size: 4096, chat_template: TEMPLATE }
      const model = await load(t, files.model, config, { files })
      const texts = new Set()
      for (const [name, bytes] of Object.entries(SOUNDS)) {
        const file = path.join(await t.tmp(), name)
        fs.writeFileSync(file, bytes)
        const inputs = ['-m', files.model, '--mmproj', files.projectionModel, '--audio', file]
        const command = [toolPath('llama-mtmd-cli'), ...inputs, '--chat-template', TEMPLATE]
        const { text } = await ask(model, [media(file), { role: 'user', content: '?' }])
        t.is(text, await replyOfTool(command), name)
        texts.add(text)
      }
      t.ok(texts.size > 2, 'the reply depends on the sound')
    })
  }
}
