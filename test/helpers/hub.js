// A model hub and a proxy, on this machine. Node only.
const { execFileSync } = require('node:child_process')
const { createHash } = require('node:crypto')
const { once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const https = require('node:https')
const net = require('node:net')
const path = require('node:path')

const hashOf = (kind, ...parts) =>
  parts.reduce((hash, part) => hash.update(part), createHash(kind)).digest('hex')

async function listen(t, handler, tls) {
  const server = tls ? https.createServer(tls, handler) : http.createServer(handler)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => server.close().closeAllConnections())
  return Object.assign(server, {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`
  })
}

function sendRange(request, response, content) {
  const from = Number(/\d+/.exec(request.headers.range ?? '0'))
  const rest = content.subarray(from)
  response.writeHead(from > 0 ? 206 : 200, { 'content-length': rest.length }).end(rest)
}

// Serves `files` as every repository, two to a page. `misbehave` may answer a request for a file.
async function startHub(t, files, { misbehave, tls, isGated } = {}) {
  const downloads = []
  const commit = () => hashOf('sha1', ...Object.values(files))
  const entryOf = ([name, content]) => ({
    type: 'file',
    path: name,
    size: content.length,
    oid: hashOf('sha1', `blob ${content.length}\0`, content),
    ...(name.endsWith('.gguf') && {
      lfs: { oid: isGated ? '*'.repeat(64) : hashOf('sha256', content) }
    })
  })
  const handler = (request, response) => {
    const url = new URL(request.url, server.url)
    if (url.pathname.includes('/revision/')) return response.end(JSON.stringify({ sha: commit() }))
    if (url.pathname.includes('/tree/')) {
      const from = Number(url.searchParams.get('cursor'))
      const entries = Object.entries(files).map(entryOf)
      url.searchParams.set('cursor', from + 2)
      if (from + 2 < entries.length)
        response.setHeader('link', `<${from === 0 ? url.search : url}>; rel="next"`)
      return response.end(JSON.stringify(entries.slice(from, from + 2)))
    }
    const content = files[decodeURIComponent(url.pathname.split('/').slice(5).join('/'))]
    downloads.push(request.headers)
    if (!misbehave?.(response, content, downloads.length)) sendRange(request, response, content)
  }
  const server = await listen(t, handler, tls)
  const home = await t.tmp()
  const env = { HF_ENDPOINT: `${server.url}/`, HF_HOME: home }
  return { server, downloads, commit, env, cache: path.join(home, 'hub') }
}

// It leads to the hub alone.
async function startProxy(t, hub) {
  const requests = []
  const target = { host: '127.0.0.1', port: hub.server.address().port }
  const isKnown = (request) => {
    requests.push(request.method)
    return request.headers['proxy-authorization'] === `Basic ${btoa('me:p@ss')}`
  }
  const server = await listen(t, (request, response) => {
    if (!isKnown(request)) return response.writeHead(407).end()
    const { url, headers } = request
    http.get({ ...target, path: url, headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers))
    })
  })
  server.on('connect', (request, socket) => {
    socket.on('error', () => {})
    if (!isKnown(request)) return socket.end('HTTP/1.1 407 No\r\ncontent-length: 0\r\n\r\n')
    const onward = net.connect(target).on('error', () => socket.destroy())
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    socket.pipe(onward).pipe(socket)
  })
  return { requests, url: server.url.replace('//', '//me:p%40ss@') }
}

async function certificate(t) {
  const folder = await t.tmp()
  const flags =
    'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=hub -addext subjectAltName=IP:127.0.0.1'
  execFileSync('openssl', flags.split(' '), { cwd: folder, stdio: 'ignore' })
  const [key, cert] = ['key', 'cert'].map((name) => fs.readFileSync(path.join(folder, name)))
  return { key, cert, file: path.join(folder, 'cert') }
}

module.exports = { certificate, hashOf, listen, sendRange, startHub, startProxy }
