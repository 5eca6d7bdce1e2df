// Where a download gives up, goes on, or leaves something alone. This logic is the same on Bare.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { tryLock } = require('fs-native-extensions')
const { pull } = require('../../dist/lib/hub')
const { proxyFor } = require('../../dist/lib/hub/proxy')
const { fails } = require('../helpers')
const { hashOf, listen, startHub } = require('../helpers/hub')
const { until } = require('../helpers/processes')

const CONTENT = Buffer.from(Array.from({ length: 8000 }, (_, i) => (i * i) % 251))
const FILES = { 'm-Q8_0.gguf': CONTENT }
const REPO = 'models--owner--repo'

// The hub is on this machine, so a developer's proxy must not stand between.
process.env.no_proxy = `${process.env.no_proxy ?? process.env.NO_PROXY ?? ''},127.0.0.1`

const pullFrom = ({ server, cache }) =>
  pull('hf:owner/repo:Q8_0', { endpoint: server.url, cacheDir: cache, token: '' })
const partialOf = (hub, oid = hashOf('sha256', CONTENT)) =>
  path.join(hub.cache, REPO, 'blobs', `${oid}.thinkcap.incomplete`)
const sizeOf = (file) => fs.statSync(file, { throwIfNoEntry: false })?.size

test('a loop of redirects ends after ten, and the error has no signed query', async (t) => {
  const misbehave = (response) => response.writeHead(302, { location: '?signature=secret' }).end()
  const hub = await startHub(t, FILES, { misbehave })
  await fails(t, pullFrom(hub), 'MODEL_LOAD_FAILED', /m-Q8_0.gguf answered 302/)
  t.is(hub.downloads.length, 11)
})

test('a wait of over ten minutes is an error', async (t) => {
  const misbehave = (response) => response.writeHead(429, { 'retry-after': '601' }).end()
  await fails(t, pullFrom(await startHub(t, FILES, { misbehave })), 'MODEL_LOAD_FAILED', /601 s/)
})

test('a connection may drop any number of times, while each brings more', async (t) => {
  const misbehave = (response, content, count) => {
    const [from, to] = [1000 * (count - 1), 1000 * count]
    response.writeHead(from > 0 ? 206 : 200, { 'content-length': content.length - from })
    response.write(content.subarray(from, to))
    if (to < content.length)
      until(() => sizeOf(partialOf(hub)) === to).then(() => response.destroy())
    return true
  }
  const hub = await startHub(t, FILES, { misbehave })
  t.alike(fs.readFileSync((await pullFrom(hub))[0]), CONTENT)
  t.is(hub.downloads.length, 8)
})

test('a server that sends more than the file is not read to its end', async (t) => {
  const misbehave = (response, content) => {
    response.write(Buffer.concat([content, content]))
    return true
  }
  await fails(t, pullFrom(await startHub(t, FILES, { misbehave })), 'MODEL_LOAD_FAILED', /checksum/)
})

test('a file that is larger than the disk is refused before it is fetched', async (t) => {
  const entry = { type: 'file', path: 'm-Q8_0.gguf', size: 2 ** 52, lfs: { oid: 'a'.repeat(64) } }
  const server = await listen(t, ({ url }, response) => {
    t.absent(url.includes('/resolve/'))
    response.end(JSON.stringify(url.includes('/tree/') ? [entry] : { sha: 'b'.repeat(40) }))
  })
  await fails(
    t,
    pullFrom({ server, cache: await t.tmp() }),
    'MODEL_LOAD_FAILED',
    /needs \d+ MB more/
  )
})

test('an outdated partial file stays while another download has its lock', async (t) => {
  const hub = await startHub(t, FILES)
  const oid = 'a'.repeat(64)
  const [partial, lock] = [partialOf(hub, oid), path.join(hub.cache, '.locks', REPO, `${oid}.lock`)]
  for (const file of [partial, lock]) {
    fs.mkdirSync(path.dirname(file), { recursive: true })
    fs.writeFileSync(file, '')
  }
  const descriptor = fs.openSync(lock, 'a+')
  t.teardown(() => fs.closeSync(descriptor))
  t.ok(tryLock(descriptor))
  await pullFrom(hub)
  t.ok(fs.existsSync(partial))
})

test('NO_PROXY names a host and those under it, and none that merely ends alike', (t) => {
  const { env } = process
  process.env = { https_proxy: 'proxy.example:3128', no_proxy: 'hub.example' }
  t.teardown(() => Object.assign(process, { env }))
  const hosts = ['hub.example', 'cdn.hub.example', 'myhub.example']
  t.alike(
    hosts.map((host) => proxyFor(new URL(`https://${host}`))?.host),
    [undefined, undefined, 'proxy.example:3128']
  )
})
