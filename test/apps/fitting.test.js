// Memory under real limits, and models on a hub that are not downloaded.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { deflateSync } = require('node:zlib')
const { files } = require('thinkcap/hub')
const { randomModel } = require('../fixtures/models')
const { blankPng, png, square } = require('../fixtures/pictures')
const { Llm, ROOT, env, fileOf, load, needsModels } = require('../helpers')
const { startHub } = require('../helpers/hub')
const { sweepMemory } = require('../helpers/memory-sweep')
const { exec } = require('../helpers/processes')

const MODEL = env('THINKCAP_TEST_MODEL')
const FIT = [process.execPath, path.join(ROOT, 'test/fixtures/programs/fit.js'), MODEL]
const VISION = JSON.parse(env('THINKCAP_TEST_VISION') || 'null')
const COMMAND = [process.execPath, path.join(ROOT, 'dist/lib/cli/main.js')]
const needsBoth = needsModels('MODEL', 'VISION')
const needsLinux = {
  ...needsBoth,
  skip: needsBoth.skip || process.platform !== 'linux',
  timeout: 300_000
}

// A child of this process's own control group. Null where the system does not let us make one.
function newGroup() {
  try {
    const groups = fs.readFileSync('/proc/self/cgroup', 'utf8')
    const [, first] = /:memory:(.*)/.exec(groups) ?? []
    const own = first === undefined ? /^0::(.*)/m.exec(groups)[1] : `memory${first}`
    const folder = path.join('/sys/fs/cgroup', own, `thinkcap-test-${process.pid}`)
    fs.mkdirSync(folder)
    process.on('exit', () => fs.rmdirSync(folder))
    const limit = path.join(folder, first === undefined ? 'memory.max' : 'memory.limit_in_bytes')
    return fs.existsSync(limit) ? { folder, limit } : null
  } catch {
    return null
  }
}
const group = newGroup()

async function fitUnder(setUp, mode = 'auto') {
  const { stdout, stderr, code } = await exec([
    'sh',
    '-c',
    `${setUp} && exec "$@"`,
    'sh',
    ...FIT,
    mode
  ])
  return code === 0 ? JSON.parse(stdout) : { outcome: `exit ${code} ${stderr}` }
}

test("in a container's limit, a load is refused and not killed", {
  ...needsLinux,
  skip: needsLinux.skip || !group
}, async (t) => {
  const fitIn = (bytes, mode) => {
    fs.writeFileSync(group.limit, String(bytes))
    return fitUnder(`echo $$ > '${group.folder}/cgroup.procs'`, mode)
  }
  const tight = await fitIn(150e6)
  t.alike([tight.fits, tight.available < 150e6, tight.outcome], [false, true, 'out-of-memory'])
  t.is((await fitIn(150e6, 'mmap')).outcome, 'predictionLimit')
  const roomy = await fitIn(500e6)
  t.alike([roomy.fits, roomy.needed < 500e6, roomy.outcome], [true, true, 'predictionLimit'])
})

test("the process's own limit counts too", needsLinux, async (t) => {
  const { available } = await fitUnder('ulimit -d 1000000')
  t.ok(available > 0 && available < 1e9, `${available}`)
})

for (const [work, step] of Object.entries({ run: 16, swap: 32, photo: 40 })) {
  test(
    `${work}: under any limit, a lack of memory is named, and what fits runs`,
    needsLinux,
    async (t) => {
      const { model, projectionModel } = VISION
      const photo = path.join(await t.tmp(), 'photo.png')
      fs.writeFileSync(photo, png(400, 300, square([220, 0, 0])))
      const args = work === 'photo' ? [model, work, projectionModel, photo] : [MODEL, work]
      const { faults, refusals, fitting } = await sweepMemory(args, { from: 60, step })
      t.alike([faults, refusals > 0, fitting], [[], true, 2])
    }
  )
}

async function nearLimit(kilobytes, args) {
  const program = [process.execPath, path.join(ROOT, 'test/fixtures/programs/near-limit.js')]
  const shell = ['sh', '-c', `ulimit -d ${kilobytes}; exec "$@"`, 'sh']
  const { stdout } = await exec([...shell, ...program, ...args])
  return JSON.parse(stdout.split('\n')[1])
}

test('a picture that is too large for the memory is not called damaged', needsLinux, async (t) => {
  const { model, projectionModel } = VISION
  const photo = path.join(await t.tmp(), 'photo.png')
  fs.writeFileSync(photo, blankPng(8000, 6000, deflateSync))
  const { error } = await nearLimit(620_000, [model, 'photo', projectionModel, photo])
  t.is(error.code, 'BACKEND_FAILED')
  t.ok(/Memory ran out/.test(error.message), error.message)
})

test('a header that is too large for the memory is not called damaged', needsLinux, async (t) => {
  // One list of empty strings, each of which takes four times its 8 bytes once it is read.
  const strings = 20_000_000
  const start = Buffer.alloc(49)
  start.write('GGUF\x03')
  start.writeUInt32LE(1, 16) // Keys
  start.writeUInt32LE(1, 24) // The length of the key's name
  start.write('k\x09\0\0\0\x08', 32) // A list, of strings
  start.writeUInt32LE(strings, 41)
  const file = path.join(await t.tmp(), 'model.gguf')
  fs.writeFileSync(file, start)
  fs.truncateSync(file, start.length + 8 * strings)
  const { error } = await nearLimit(400_000, [file, 'run'])
  t.is(error.reason, 'out-of-memory', error.message)
})

test(
  'the contexts of loaded models count as taken, though they are still empty',
  needsLinux,
  async (t) => {
    const availableNow = async () => (await Llm.inspect(MODEL)).memory.available
    const before = await availableNow()
    const model = await load(t, MODEL, { ctx_size: 65_536, parallel: 8 }) // A cache of 1.5 GB
    const beside = await availableNow()
    await model.unload()
    t.ok(before - beside > 1.2e9 && (await availableNow()) - beside > 1.2e9)
  }
)

test('a name on the hub is inspected from its header alone', async (t) => {
  const file = await fileOf(t, randomModel('llama', { layers: 12 }))
  const content = fs.readFileSync(file)
  const headerOnly = (response, all) => {
    response.writeHead(206, { 'content-length': all.length }).write(all.subarray(0, 1e6))
    return true
  }
  const served = {
    'm-Q8_0.gguf': Buffer.concat([content, content]),
    'm-Q4_0.gguf': content,
    'mmproj-m.gguf': content
  }
  const { server, cache, env } = await startHub(t, served, { misbehave: headerOnly })
  const options = { config: { device: 'cpu' }, hub: { endpoint: server.url, cacheDir: cache } }
  const [remote, local] = [
    await Llm.inspect('hf:owner/repo:Q4_0', options),
    await Llm.inspect(file, options)
  ]
  t.alike({ ...remote, memory: remote.memory.needed }, { ...local, memory: local.memory.needed })
  t.alike(fs.readdirSync(cache), [])

  const listed = await files('hf:owner/repo', options.hub)
  t.alike(
    listed.map(({ quantization, bytes }) => [quantization, bytes / content.length]),
    [
      ['Q4_0', 1],
      ['Q8_0', 2]
    ]
  )
  const info = async (name) =>
    (await exec([...COMMAND, 'info', name, '--device', 'cpu'], { env })).stdout
  t.ok(/Q4_0 +fits .*\n +Q8_0 +fits /.test(await info('owner/repo')))
  t.ok(/kind +chat\n.*memory .*: fits\n/s.test(await info('owner/repo:Q4_0')))

  const reasonOf = (name) => Llm.inspect(name, options).catch((error) => error.reason)
  t.is(await reasonOf('hf:owner/repo:Q2_K'), 'not-found')
  server.close().closeAllConnections()
  t.is(await reasonOf('hf:owner/repo:Q4_0'), 'network')
})
