// What a platform's portable binaries must do besides the integration suites. Node only.
const test = require('brittle')
const { execFileSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { scriptedModel, writeModel } = require('../fixtures/models')
const { BRIEF, Llm, PACKAGE, ask, env, load } = require('../helpers')
const { savedMessages } = require('../helpers/conversation-file')
const { startHub } = require('../helpers/hub')

test('a model is downloaded into, loaded from and saved in a folder named José', async (t) => {
  const folder = path.join(await t.tmp(), 'José 東京')
  fs.mkdirSync(folder)
  const content = fs.readFileSync(
    writeModel(path.join(folder, 'source.gguf'), scriptedModel(BRIEF))
  )
  const { server } = await startHub(t, { 'm-Q8_0.gguf': content })
  const model = await load(
    t,
    'hf:owner/repo',
    {},
    { hub: { endpoint: server.url, cacheDir: folder, token: '' } }
  )
  const options = { cacheKey: path.join(folder, 'chat é'), saveCacheToDisk: true }
  t.is((await ask(model, 'Hi', {}, options)).text, 'Forty-two.')

  // As a virus scanner does. On Windows, the save has to wait for it.
  const reader = fs.openSync(options.cacheKey, 'r')
  setTimeout(() => fs.closeSync(reader), 300)
  await ask(model, 'Again', {}, options)
  t.is(savedMessages(options.cacheKey).length, 4)
  await model.unload() // Windows cannot remove a file that is mapped.
})

// process.report crashes wine. But on Windows, a library that is loaded cannot be written.
function loadedLibraries() {
  if (process.platform !== 'win32') return process.report.getReport().sharedObjects
  const folder = path.join(PACKAGE, 'prebuilds', 'win32-x64', 'thinkcap')
  return fs.readdirSync(folder).filter((name) => {
    try {
      fs.closeSync(fs.openSync(path.join(folder, name), 'r+'))
      return false
    } catch {
      return true
    }
  })
}

test('one CPU backend is loaded, and it is the best for this processor', (t) => {
  Llm.devices()
  const loaded = loadedLibraries().flatMap(
    (file) => /libthinkcap-cpu-(.+)\.(so|dll)$/.exec(file)?.[1] ?? []
  )
  t.is(loaded.length, 1, `${loaded}`)
  if (env('THINKCAP_TEST_VARIANT')) t.is(loaded[0], env('THINKCAP_TEST_VARIANT'))
})

const slowly = (model) => ({ skip: !model, timeout: 900_000 })

test('a real, quantized model answers', slowly(env('THINKCAP_TEST_MODEL')), async (t) => {
  const model = await load(t, env('THINKCAP_TEST_MODEL'), { ctx_size: 128, system_prompt: 'Help.' })
  const { text } = await ask(model, 'What is the capital of France?', { predict: 9 })
  t.ok(text.includes('Paris'), text)
})

// These are defined only for the platforms that ask for them.
if (env('THINKCAP_TEST_REASONER')) {
  test('a real reasoning model keeps its budget, and answers', slowly(true), async (t) => {
    const model = await load(t, env('THINKCAP_TEST_REASONER'), { ctx_size: 1024 })
    const { text, stats } = await ask(model, 'What is 17 times 23?', {
      reasoning_budget: 48,
      predict: 300
    })
    t.is(stats.reasoningEnd, 'budget')
    t.ok(stats.reasoningTokens > 0 && stats.reasoningTokens <= 48)
    t.ok(text.includes('391'), text)
  })
}

if (env('THINKCAP_TEST_GLIBC')) {
  test('every binary needs only the old glibc, and names no folder of the build machine', (t) => {
    t.is(process.report.getReport().header.glibcVersionRuntime, env('THINKCAP_TEST_GLIBC'))
    const folder = path.join(PACKAGE, 'prebuilds', 'linux-x64')
    const names = fs.readdirSync(folder, { recursive: true })
    for (const name of names.filter((each) => /\.(so|node)$/.test(each))) {
      const headers = execFileSync('objdump', ['-p', path.join(folder, name)], { encoding: 'utf8' })
      const minors = [...headers.matchAll(/GLIBC_2\.(\d+)/g)].map(([, minor]) => Number(minor))
      t.ok(Math.max(...minors) <= 28, name)
      t.absent(/libstdc\+\+|GCC_(9|1\d)\.|R(UN)?PATH.*[ :]\//.test(headers), name)
    }
  })
}

if (process.platform === 'win32') {
  test('no binary needs a library that Windows lacks', (t) => {
    const folder = path.join(PACKAGE, 'prebuilds', 'win32-x64')
    const names = fs.readdirSync(folder, { recursive: true })
    for (const name of names.filter((each) => /\.(dll|node)$/.test(each))) {
      const content = fs.readFileSync(path.join(folder, name), 'latin1')
      t.ok(/kernel32\.dll/i.test(content), name)
      t.absent(
        /(vcruntime|msvcp|libstdc\+\+|libgcc_s|libwinpthread)[\w-]*\.dll/i.test(content),
        name
      )
    }
  })
}
