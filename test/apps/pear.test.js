// In bare-sidecar, the Bare that pear-runtime starts its workers in.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { text } = require('node:stream/consumers')
const { ROOT, needsModels } = require('../helpers')
const { certificate, startHub } = require('../helpers/hub')

const file = process.env.THINKCAP_TEST_MODEL
const options = { ...needsModels('MODEL'), timeout: 300_000 }

test(
  'a Pear worker downloads a model, keeps to a budget, and resumes a chat',
  options,
  async (t) => {
    const tls = await certificate(t)
    const hub = await startHub(t, { 'model.gguf': fs.readFileSync(file) }, { tls })
    const folder = await t.tmp()
    fs.copyFileSync(path.join(ROOT, 'examples/templates/thinking.jinja'), `${folder}/template`)
    // Bare checks a package's `engines` only when it finds the package by name, as an app does.
    const worker = path.join(folder, 'worker.js')
    fs.copyFileSync(path.join(ROOT, 'test/fixtures/programs/pear-worker.js'), worker)
    fs.mkdirSync(`${folder}/node_modules`)
    fs.symlinkSync(ROOT, `${folder}/node_modules/thinkcap`)
    fs.symlinkSync(path.join(ROOT, 'node_modules/bare-fs'), `${folder}/node_modules/bare-fs`)

    // The sidecar takes no settings of its own. It inherits ours.
    const { env } = process
    process.env = { SSL_CERT_FILE: tls.file }
    const Sidecar = require('bare-sidecar')
    const sidecar = new Sidecar(worker, [hub.server.url, folder])
    process.env = env
    t.teardown(() => sidecar.destroy())
    sidecar.stderr.pipe(process.stderr)

    const { error, version, turns, messages } = JSON.parse(await text(sidecar))
    t.alike([error, version, hub.downloads.length], [undefined, 'v1.27.0', 1])
    t.ok(/Paris/.test(turns[0].text), turns[0].text)
    t.ok(/Rome/.test(turns[1].text), turns[1].text)
    t.ok(turns[0].stats.reasoningTokens > 0 && turns[0].stats.reasoningTokens <= 16)
    t.ok(turns[1].stats.cachedPromptTokens > 0, 'the KV state comes from the file')
    t.is(messages.length, 4)
  }
)
