// npm start, with the default model on a hub on this machine.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { scriptedModel } = require('../fixtures/models')
const { ROOT, THINKER, fileOf } = require('../helpers')
const { startHub } = require('../helpers/hub')
const { exec } = require('../helpers/processes')

const options = { timeout: 300_000 }

async function setUp(t, misbehave, cached = []) {
  const content = fs.readFileSync(await fileOf(t, scriptedModel(THINKER)))
  const files = { 'Qwen3-0.6B-Q8_0.gguf': content, 'config.json': Buffer.from('{}') }
  const hub = await startHub(t, files, { misbehave })
  const cache = await t.tmp()
  for (const name of ['SmolLM2-135M-Instruct-Q8_0.gguf', ...cached]) {
    fs.writeFileSync(path.join(cache, name), content)
  }
  const env = { ...hub.env, THINKCAP_CACHE: cache }
  return (...args) =>
    exec([process.execPath, path.join(ROOT, 'scripts/start.js'), ...args], { env })
}

test(
  'it downloads the default model, and streams reasoning, answer and stats',
  options,
  async (t) => {
    const start = await setUp(t)
    const { stdout, stderr } = await start('--budget', '4', 'Why?')
    const expected =
      /^Question:\nWhy\?\n\nReasoning:\nabab\n\nAnswer:\nForty-two.\n\nStats:\n.*reasoningTokens +4\n/s
    t.ok(expected.test(stdout), stdout)
    t.ok(/Qwen3-0.6B-Q8_0.gguf on /.test(stderr))
    const refusal = await start('--budget', '-2')
    t.ok(/error: Expected .* reasoning_budget but received '-2'/.test(refusal.stderr))
  }
)

const refuse = (response) => response.writeHead(403).end()

test('it says when the hub refuses the default, and falls back to SmolLM3', options, async (t) => {
  const start = await setUp(t, refuse, ['SmolLM3-3B-Q4_0.gguf'])
  const { stderr, code } = await start('--budget=2')
  t.is(code, 0)
  t.ok(/refused the default model.*403.*SmolLM3-3B-Q4_0.gguf on /s.test(stderr), stderr)
  t.absent(/SmolLM2/.test(stderr))
})

test('it falls back to SmolLM2 only if SmolLM3 cannot be had either', options, async (t) => {
  const start = await setUp(t, refuse)
  const { stderr, code } = await start('--budget=2')
  t.is(code, 0)
  const order =
    /403.*SmolLM3.*(download of 6.2 GB.*refused that too|GB is free).*SmolLM2.*not trained to reason/s
  t.ok(order.test(stderr), stderr)
})
