const { spawn } = require('child_process')
const fs = require('fs')
const os = require('os')
const path = require('path')
const { chain, randomModel, scriptedModel, writeModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')

const ROOT = path.join(__dirname, '../..')
const isBare = typeof Bare !== 'undefined'

const env = (name) => (isBare ? os.getEnv(name) : process.env[name])

// The release suites run on a copy of the package that has portable binaries.
const PACKAGE = env('THINKCAP_TEST_PACKAGE') || ROOT
const Llm = require(PACKAGE)

// Thinks "a", "b", "a", "b" without end, and answers once the block is closed for it.
const THINKER = {
  ...chain('<|assistant|>', '<think>', 'a', 'b'),
  b: 'a',
  ...chain('</think>', 'Forty', '-two.', EOS)
}

// The config under which THINKER goes on until it is stopped.
const ENDLESS = { reasoning_budget: -1, n_discarded: 64 }

// Thinks briefly, and answers.
const BRIEF = chain('<|assistant|>', '<think>', 'Hm', 'm.', '</think>', 'Forty', '-two.', EOS)

// An f32 cache without flash attention leaves rounding no room to change a token.
const EXACT = { flash_attn: false, cache_type_k: 'f32', cache_type_v: 'f32', threads: 1 }

async function fileOf(t, model) {
  return writeModel(path.join(await t.tmp(), 'model.gguf'), model)
}

// Loads a file or a fixture on the CPU, greedy unless the config says otherwise.
async function load(t, source, config = {}, options = {}) {
  const file = source.tensors ? await fileOf(t, source) : source
  const model = new Llm({
    files: { model: file },
    config: { device: 'cpu', temp: 0, ...(source.tensors && { threads: 1 }), ...config },
    ...options
  })
  t.teardown(() => model.unload())
  await model.load()
  return model
}

const loadScript = (t, script, ...rest) => load(t, scriptedModel(script), ...rest)
const loadRandom = (t, ...rest) => load(t, randomModel('llama'), ...rest)

// The options of a test on real models, each named by the end of its variable, THINKCAP_TEST_….
// `npm test -- FILE` fetches only those that its tests name. In CI a missing model is a failure.
const needsModels = (...models) => ({
  models,
  skip: !env('CI') && models.some((name) => !env(`THINKCAP_TEST_${name}`))
})

// The real embedding model and reranker, if they are here.
const EMBEDDERS = JSON.parse(env('THINKCAP_TEST_EMBEDDERS') || 'null')
const needsEmbedders = needsModels('EMBEDDERS')

async function loadEmbedder(t, kind, config) {
  const embedder = new Llm.Embedder({
    files: { model: EMBEDDERS[kind] },
    config: { device: 'cpu', ...config }
  })
  t.teardown(() => embedder.unload())
  await embedder.load()
  return embedder
}

async function ask(model, prompt, generationParams, options) {
  return (await model.run(prompt, { generationParams, ...options })).result()
}

// Passes if the action throws or rejects with an LlmError of this code, whose message matches.
async function fails(t, action, code, message = /./) {
  let error
  try {
    await (typeof action === 'function' ? action() : action)
  } catch (caught) {
    error = caught
  }
  const isRight =
    error instanceof Llm.LlmError && error.code === code && message.test(error.message)
  t.ok(
    isRight,
    `${code} ${message}${isRight ? '' : `, but received ${error?.code} ${error?.stack}`}`
  )
}

async function collect(iterable) {
  const items = []
  for await (const item of iterable) items.push(item)
  return items
}

const firstChunk = (response) => new Promise((resolve) => response.onUpdate(resolve))
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

// From now on, the list gets the text of each prompt that the model is given.
function promptsOf(model) {
  const prompts = []
  const run = model.run.bind(model)
  model.run = async (prompt, options) => {
    prompts.push(await model.renderPrompt(prompt, options))
    return run(prompt, options)
  }
  return prompts
}

// Keeps what is logged at each level.
function recorder() {
  const lines = { error: [], warn: [], info: [], debug: [] }
  const methods = Object.keys(lines).map((level) => [level, (line) => lines[level].push(line)])
  return { lines, ...Object.fromEntries(methods) }
}

// Runs a program of test/fixtures/programs in a new process of this runtime.
function runProgram(name, args, { cwd, env, flags = [], onOutput } = {}) {
  const script = path.resolve(PACKAGE, 'test/fixtures/programs', name)
  const runtime = isBare ? os.execPath() : process.execPath
  const child = spawn(runtime, [...flags, script, ...args], {
    cwd,
    ...(env && { env }),
    stdio: ['ignore', 'pipe', 'pipe']
  })
  const result = { output: '' }
  const streams = [child.stdout, child.stderr].map((stream) => {
    stream.on('data', (data) => {
      result.output += data
      onOutput?.(child)
    })
    return new Promise((resolve) => stream.on('close', resolve))
  })
  const exit = new Promise((resolve) => {
    child.on('exit', (code, signal) =>
      resolve(Object.assign(result, { code, signal: signal || null }))
    )
  })
  return Promise.all([exit, ...streams]).then(() => result)
}

// Bare has no AbortController.
function abortable() {
  const listeners = new Set()
  return {
    aborted: false,
    listeners,
    addEventListener: (_, listener) => listeners.add(listener),
    removeEventListener: (_, listener) => listeners.delete(listener),
    abort() {
      this.aborted = true
      for (const listener of listeners) listener()
    }
  }
}

const vendoredTemplate = (name) =>
  fs.readFileSync(path.join(ROOT, 'vendor/llama.cpp/models/templates', `${name}.jinja`), 'utf8')

module.exports = {
  BRIEF,
  EMBEDDERS,
  ENDLESS,
  EXACT,
  Llm,
  PACKAGE,
  ROOT,
  THINKER,
  abortable,
  ask,
  collect,
  env,
  fails,
  fileOf,
  firstChunk,
  isBare,
  load,
  loadEmbedder,
  loadRandom,
  loadScript,
  needsEmbedders,
  needsModels,
  promptsOf,
  recorder,
  runProgram,
  sleep,
  vendoredTemplate
}
