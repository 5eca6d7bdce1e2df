// Downloads on both runtimes, from a hub on this machine.
const test = require('brittle')
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { scriptedModel, writeShards } = require('../fixtures/models')
const { ROOT, THINKER, needsModels } = require('../helpers')
const { certificate, hashOf, listen, sendRange, startHub, startProxy } = require('../helpers/hub')
const { RUNTIMES, exec, until } = require('../helpers/processes')

const NAME = 'hf:owner/repo:Q8_0'
const CONTENT = Buffer.from(Array.from({ length: 300_000 }, (_, i) => (i * i) % 251))
const FILES = { 'm-Q8_0.gguf': CONTENT }
const OID = hashOf('sha256', CONTENT)
const { CI } = process.env

const blobsOf = (hub) => path.join(hub.cache, 'models--owner--repo', 'blobs')
const partialOf = (hub) => path.join(blobsOf(hub), `${OID}.thinkcap.incomplete`)
const sizeOf = (file) => fs.statSync(file, { throwIfNoEntry: false })?.size
const rangesOf = (hub) => hub.downloads.map((headers) => headers.range)
const isWhole = ({ paths }) => fs.readFileSync(paths[0]).equals(CONTENT)

// Sends the start of the first download, and then nothing.
function stall(response, content, count) {
  if (count > 1) return false
  response.writeHead(200, { 'content-length': content.length }).write(content.subarray(0, 1000))
  return true
}

for (const [runtime, executable] of Object.entries(RUNTIMES)) {
  const start = (env, name = NAME, ...args) =>
    exec([executable, path.join(ROOT, 'test/fixtures/programs/pull.js'), name, ...args], { env })
  const outcomeOf = ({ stdout, stderr }) => (stdout ? JSON.parse(stdout) : { message: stderr })
  const pull = async (...args) => outcomeOf(await start(...args))

  test(`${runtime}: a model in shards loads by name, and again with the hub gone`, async (t) => {
    const shards = writeShards(path.join(await t.tmp(), 'm-Q8_0'), scriptedModel(THINKER))
    const files = shards.map((file) => [`a b/${path.basename(file)}`, fs.readFileSync(file)])
    const hub = await startHub(t, { 'README.md': Buffer.from('Hi'), ...Object.fromEntries(files) })
    const { text, progress } = await pull(hub.env, NAME, 'load')
    t.is(text, 'Forty-two.')
    t.ok(progress.every((each, i) => each >= (progress[i - 1] ?? 0)) && progress.includes(0.9))
    t.is(progress.at(-1), 1)
    hub.server.close()
    t.is((await pull(hub.env, NAME, 'load')).text, 'Forty-two.')
    const missing = await pull({ ...hub.env, HF_HUB_OFFLINE: 'TRUE' }, 'hf:owner/repo:Q4_0')
    t.ok(/offline mode is on/.test(missing.message))
  })

  test(`${runtime}: the cache has the standard layout, and updates on request`, async (t) => {
    const files = { ...FILES, 'config.json': Buffer.from('{}') }
    const hub = await startHub(t, files)
    const repo = path.dirname(blobsOf(hub))
    const [file] = (await pull(hub.env)).paths
    t.is(file, path.join(repo, 'snapshots', hub.commit(), 'm-Q8_0.gguf'))
    t.is(fs.readlinkSync(file), path.join('..', '..', 'blobs', OID))

    files['config.json'] = Buffer.from('{ }')
    t.is(
      fs.readFileSync((await pull(hub.env, 'hf:owner/repo/config.json')).paths[0], 'utf8'),
      '{ }'
    )
    t.is(fs.readFileSync(path.join(repo, 'refs', 'main'), 'utf8'), hub.commit())
    t.alike((await pull(hub.env)).paths, [file], 'an older snapshot still serves')
    t.ok((await pull(hub.env, NAME, 'update')).paths[0].includes(hub.commit()))
    t.is(hub.downloads.length, 2, 'an unchanged file is not fetched again')
  })

  test(`${runtime}: a dropped or silent connection resumes`, async (t) => {
    for (const isDropped of [true, false]) {
      const misbehave = (response, ...rest) => {
        if (!stall(response, ...rest)) return false
        if (isDropped) until(() => sizeOf(partialOf(hub)) === 1000).then(() => response.destroy())
        return true
      }
      const hub = await startHub(t, FILES, { misbehave })
      t.ok(isWhole(await pull({ ...hub.env, HF_HUB_DOWNLOAD_TIMEOUT: isDropped ? '' : '2' })))
      t.alike(rangesOf(hub), [undefined, 'bytes=1000-'])
      t.alike(fs.readdirSync(blobsOf(hub)), [OID])
    }
  })

  test(`${runtime}: a second process waits, and goes on if the first is killed`, async (t) => {
    const hub = await startHub(t, FILES, { misbehave: stall })
    const first = start(hub.env)
    await until(() => sizeOf(partialOf(hub)) === 1000)
    const others = [start(hub.env), start(hub.env)]
    await new Promise((resolve) => setTimeout(resolve, 700))
    t.is(hub.downloads.length, 1)
    first.child.kill('SIGKILL')
    for (const other of others) t.ok(isWhole(outcomeOf(await other)))
    t.alike(rangesOf(hub), [undefined, 'bytes=1000-'])
  })

  test(`${runtime}: a damaged partial file is replaced, with ranges or without`, async (t) => {
    for (const misbehave of [undefined, (response, content) => response.end(content)]) {
      const hub = await startHub(t, FILES, { misbehave })
      fs.mkdirSync(blobsOf(hub), { recursive: true })
      fs.writeFileSync(partialOf(hub), 'damaged')
      t.ok(isWhole(await pull(hub.env)))
    }
  })

  test(`${runtime}: wrong content, a refusal and a busy hub`, async (t) => {
    for (const [misbehave, message] of [
      [(response) => response.end(Buffer.alloc(CONTENT.length)), /checksum of m-Q8_0.gguf/],
      [(response) => response.writeHead(401).end(), /answered 401.*HF_TOKEN/],
      [(response) => response.writeHead(302, { location: 'again/../m-Q8_0.gguf' }).end(), /302/]
    ]) {
      const hub = await startHub(t, FILES, { misbehave })
      const failure = await pull(hub.env)
      t.ok(failure.code === 'MODEL_LOAD_FAILED' && message.test(failure.message), failure.message)
      t.absent(fs.existsSync(path.join(blobsOf(hub), OID)))
    }
    const misbehave = (response, _, count) => count < 3 && response.writeHead(503).end()
    t.ok(isWhole(await pull((await startHub(t, FILES, { misbehave })).env)))
  })

  test(`${runtime}: a login page and a path out of the cache are refused`, async (t) => {
    const hub = await startHub(t, { '../../../../m-Q8_0.gguf': CONTENT })
    t.ok(/has no model/.test((await pull(hub.env)).message))
    const page = await listen(t, (_, response) => response.end('<html>Log in</html>'))
    t.ok(/as a model hub/.test((await pull({ ...hub.env, HF_ENDPOINT: page.url })).message))
  })

  test(`${runtime}: a gated repository gets advice, and a rate limit a wait`, async (t) => {
    t.ok(
      /gated.*HF_TOKEN/.test(
        (await pull((await startHub(t, FILES, { isGated: true })).env)).message
      )
    )
    const limited = (headers) =>
      startHub(t, FILES, {
        misbehave: (response, _, count) => count === 1 && response.writeHead(429, headers).end()
      })
    for (const headers of [{ 'retry-after': '1' }, { ratelimit: '"resolvers";r=0;t=1' }]) {
      const outcome = await pull((await limited(headers)).env)
      t.alike([isWhole(outcome), outcome.waits], [true, [1]])
    }
    const long = await limited({ 'retry-after': new Date(Date.now() + 300_000).toUTCString() })
    t.is((await pull(long.env, NAME, 'impatient')).code, 'CANCELLED')
  })

  test(`${runtime}: a partial file outlives a login page, but not a 416 or its commit`, async (t) => {
    const replies = [
      (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('Log in'),
      (response) => response.writeHead(416).end()
    ]
    const hub = await startHub(t, FILES, {
      misbehave: (response, _, count) => replies[count - 1]?.(response)
    })
    fs.mkdirSync(blobsOf(hub), { recursive: true })
    fs.writeFileSync(partialOf(hub), CONTENT.subarray(0, 1000))
    fs.writeFileSync(partialOf(hub).replace(OID, 'a'.repeat(64)), 'outdated')
    t.ok(/login page/.test((await pull(hub.env)).message))
    t.is(sizeOf(partialOf(hub)), 1000)
    t.ok(isWhole(await pull(hub.env)))
    t.alike(rangesOf(hub), ['bytes=1000-', 'bytes=1000-', undefined])
    t.alike(fs.readdirSync(blobsOf(hub)), [OID])
  })

  test(`${runtime}: a full disk`, { skip: !fs.existsSync('/dev/full') }, async (t) => {
    const hub = await startHub(t, FILES)
    fs.mkdirSync(blobsOf(hub), { recursive: true })
    fs.symlinkSync('/dev/full', partialOf(hub))
    t.ok(/no space left/.test((await pull(hub.env)).message))
    t.absent(fs.existsSync(path.join(blobsOf(hub), '..', 'snapshots')))
    fs.unlinkSync(partialOf(hub))
    t.ok(isWhole(await pull(hub.env)))
  })

  test(`${runtime}: unloading ends a download`, async (t) => {
    const hub = await startHub(t, FILES, { misbehave: stall })
    t.is((await pull(hub.env, NAME, 'load', 'unload')).code, 'CANCELLED')
    t.is(sizeOf(partialOf(hub)), 1000)
  })

  test(`${runtime}: the token does not follow a redirect to another host`, async (t) => {
    const seen = []
    const store = await listen(t, (request, response) => {
      seen.push(request.headers.authorization)
      sendRange(request, response, CONTENT)
    })
    const misbehave = (response) => response.writeHead(302, { location: store.url }).end()
    for (const isSaved of [false, true]) {
      const hub = await startHub(t, FILES, { misbehave })
      if (isSaved) fs.writeFileSync(path.join(hub.env.HF_HOME, 'token'), '\uFEFFsecret\r\n')
      t.ok(isWhole(await pull({ ...hub.env, HF_TOKEN: isSaved ? '' : ' secret\n' })))
      t.is(hub.downloads[0].authorization, 'Bearer secret')
    }
    t.alike(seen, [undefined, undefined])
  })

  test(`${runtime}: a stale token does not keep a public model away`, async (t) => {
    const hub = await startHub(t, FILES)
    const [serve] = hub.server.listeners('request')
    let isPublic = false
    hub.server.removeListener('request', serve).on('request', (request, response) => {
      if (isPublic && !request.headers.authorization) serve(request, response)
      else response.writeHead(401).end()
    })
    fs.writeFileSync(path.join(hub.env.HF_HOME, 'token'), 'stale')
    const env = { ...hub.env, HF_TOKEN: '' }
    t.ok(/refused the token/.test((await pull(env)).message))
    isPublic = true
    t.ok(isWhole(await pull(env)))
  })

  test(`${runtime}: HTTP and HTTPS through a proxy`, {
    skip: spawnSync('openssl', ['version']).status !== 0 && !CI
  }, async (t) => {
    for (const tls of [undefined, await certificate(t)]) {
      const hub = await startHub(t, FILES, { tls })
      const proxy = await startProxy(t, hub)
      const variable = tls ? 'HTTPS_PROXY' : 'http_proxy'
      const env = { ...hub.env, [variable]: proxy.url, SSL_CERT_FILE: tls?.file ?? '' }
      if (tls) t.ok(/certificate/i.test((await pull({ ...env, SSL_CERT_FILE: '' })).message))
      const refusal = await pull({ ...env, [variable]: proxy.url.replace('me:', 'you:') })
      t.ok(/407/.test(refusal.message) && !/p%40ss/.test(refusal.message), refusal.message)
      t.ok(isWhole(await pull(env)))
      t.is(proxy.requests.at(-1), tls ? 'CONNECT' : 'GET')

      const before = proxy.requests.length
      t.ok(isWhole(await pull({ ...env, NO_PROXY: 'a.example, 127.0.0.1' }, NAME, 'update')))
      t.is(proxy.requests.length, before)
    }
  })

  const online = { ...needsModels('MODEL'), timeout: 300_000 }
  test(`${runtime}: a file of the real model comes from the real hub`, online, async (t) => {
    const env = { ...process.env, HF_HUB_CACHE: await t.tmp() }
    const { paths, message } = await pull(env, 'hf:HuggingFaceTB/SmolLM2-135M-Instruct:vocab.json')
    t.is(message ?? JSON.parse(fs.readFileSync(paths[0], 'utf8'))['<|im_end|>'], 2)
  })
}
