// With this machine's own build. test/install does the same and more with the portable binaries.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { ROOT } = require('../helpers')
const { startHub } = require('../helpers/hub')
const { ANSWER, answersOnBothRuntimes, appFromTarball } = require('../helpers/install')
const { RUNTIMES, exec } = require('../helpers/processes')

test('the packed tarball installs, and answers on both runtimes', {
  timeout: 600_000
}, async (t) => {
  const app = await appFromTarball(t, ROOT)
  answersOnBothRuntimes(t, app)

  const hub = await startHub(t, { 'model.gguf': fs.readFileSync(path.join(app, 'model.gguf')) })
  const fetch = (runtime) => exec([runtime, 'app.js', 'hf:owner/model'], { cwd: app, env: hub.env })
  const { stderr } = await fetch(RUNTIMES.bare)
  t.ok(/npm install bare-tls bare-crypto/.test(stderr), stderr)
  t.is(hub.downloads.length, 0, 'Bare says what it lacks before it downloads')
  t.is((await fetch(RUNTIMES.node)).stdout, ANSWER, 'Node needs neither')
  t.is((await fetch(RUNTIMES.bare)).stdout, ANSWER, 'nor does a model in the cache')
})
