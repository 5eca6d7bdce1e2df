// Apps outside the checkout, in a path with spaces, that install the package. Node only.
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { executableOf } = require('../../scripts/lib/suites')
const { scriptedModel, writeModel } = require('../fixtures/models')
const { ROOT, THINKER } = require('.')

const BARE = executableOf('bare')
const ANSWER = 'cpu 128 Forty-two.\n'

// An app's npm knows nothing of our own settings.
const ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(config_(ignore|local|package)|package|lifecycle)/.test(name)
  )
)

function exec(cwd, [program, ...args], env = ENV) {
  const { status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    env,
    encoding: 'utf8',
    maxBuffer: 1e8
  })
  return status === 0 ? stdout : `failed with ${status}: ${stdout}${stderr}`
}

async function appWith(t, ...install) {
  const app = path.join(await t.tmp(), 'my app')
  fs.mkdirSync(app)
  fs.writeFileSync(path.join(app, 'package.json'), '{ "name": "app", "version": "1.0.0" }')
  fs.copyFileSync(path.join(ROOT, 'test/fixtures/programs/app.js'), path.join(app, 'app.js'))
  writeModel(path.join(app, 'model.gguf'), scriptedModel(THINKER))
  const log = exec(app, ['npm', 'install', '--no-audit', '--no-fund', ...install])
  t.absent(log.startsWith('failed'), log)
  return app
}

// With an empty PATH there is no compiler to fall back on.
function answersOnBothRuntimes(t, app, env) {
  for (const runtime of [process.execPath, BARE]) {
    t.is(exec(app, [runtime, 'app.js', 'model.gguf'], { PATH: '', ...env }), ANSWER)
  }
}

// Packs the package that is in `source`.
async function appFromTarball(t, source) {
  const folder = await t.tmp()
  exec(source, ['npm', 'pack', '--ignore-scripts', '--pack-destination', folder])
  return appWith(t, '--ignore-scripts', path.join(folder, fs.readdirSync(folder)[0]))
}

module.exports = { ANSWER, BARE, answersOnBothRuntimes, appFromTarball, appWith, exec }
