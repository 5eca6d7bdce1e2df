// A save that cannot be made leaves the last one as it was.
const test = require('brittle')
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { randomModel } = require('../fixtures/models')
const { ROOT, ask, fileOf, load } = require('../helpers')
const { exec } = require('../helpers/processes')

const PROGRAM = [process.execPath, path.join(ROOT, 'test/fixtures/programs/save-once.js')]
const options = { skip: process.platform === 'win32' }

async function failsToSave(t, attempt, reason) {
  const file = await fileOf(t, randomModel('llama'))
  const model = await load(t, file, { predict: 2 })
  const cacheKey = path.join(await t.tmp(), 'chat')
  await ask(model, 'Hi', {}, { cacheKey, saveCacheToDisk: true })
  const saved = fs.readFileSync(cacheKey)
  const { stdout, stderr } = await attempt(file, cacheKey)
  t.ok(/^CACHE_FAILED Cannot save.* 2\n$/.test(stdout) && reason.test(stdout), stdout + stderr)
  t.alike(fs.readdirSync(path.dirname(cacheKey)), ['chat'])
  t.ok(fs.readFileSync(cacheKey).equals(saved))
}

test('a disk that fills in mid-save, as a limit on file size has it', options, (t) => {
  const limited = ['sh', '-c', 'ulimit -f 100; exec "$@"', 'sh', ...PROGRAM]
  return failsToSave(t, (...args) => exec([...limited, ...args]), /too large/)
})

// A mount in a namespace of its own needs no privilege, where the system allows those at all.
const UNSHARE = ['unshare', '--map-root-user', '--mount']
const canMount =
  spawnSync(UNSHARE[0], [...UNSHARE.slice(1), 'mount', '-t', 'tmpfs', 'none', ROOT]).status === 0

test('a small disk that is really full', { skip: !canMount }, async (t) => {
  const disk = await t.tmp()
  const script = `set -e; kept=$(dirname "$4")
    mount -t tmpfs -o size=$(($(wc -c < "$4") + 20000)) none "$0"
    cp "$4" "$0"; "$1" "$2" "$3" "$0/chat"; cp "$0"/* "$kept"`
  const attempt = (...args) => exec([...UNSHARE, 'sh', '-c', script, disk, ...PROGRAM, ...args])
  await failsToSave(t, attempt, /No space left/)
})

test('a read-only folder', options, (t) => {
  const attempt = (file, cacheKey) => {
    fs.chmodSync(cacheKey, 0o644)
    fs.chmodSync(path.dirname(cacheKey), 0o555)
    return exec([...PROGRAM, file, cacheKey, 'as nobody']).finally(() =>
      fs.chmodSync(path.dirname(cacheKey), 0o755)
    )
  }
  return failsToSave(t, attempt, /Permission denied/)
})
