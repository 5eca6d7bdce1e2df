// A real backend over a driver that gives wrong numbers, fails or crashes: see faults.h. Node only.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { randomModel } = require('../fixtures/models')
const { TEMPLATES } = require('../fixtures/vocabulary')
const { ENDLESS, PACKAGE, ask, fileOf, load } = require('../helpers')
const { exec } = require('../helpers/processes')

const { THINKCAP_TEST_BACKEND: backend, THINKCAP_TEST_KERNELS: openclCacheDir } = process.env
const options = { timeout: 1_800_000 }
const COMMON = { chat_template: TEMPLATES.opened, ctx_size: 256, predict: 24, temp: 0, ...ENDLESS }

async function setUp(t) {
  const [file, folder] = [await fileOf(t, randomModel('llama')), await t.tmp()]
  const env = { THINKCAP_TEST_FAULT: path.join(folder, 'fault') }
  const gpuCheckDir = path.join(folder, 'checks')
  const { reasoning } = await ask(await load(t, file, COMMON), 'Hi')

  function setFault(fault) {
    if (fault) fs.writeFileSync(env.THINKCAP_TEST_FAULT, `${fault} 0`)
    else fs.rmSync(env.THINKCAP_TEST_FAULT, { force: true })
  }
  async function start(fault, { faultInReply, ...more } = {}) {
    setFault(fault)
    const forChat = more.pooling ? {} : { ...COMMON, gpuCheckDir }
    const config = { ...forChat, backend, openclCacheDir, ...more }
    const program = path.join(PACKAGE, 'test/fixtures/programs/gpu-fault.js')
    const command = [process.execPath, program, JSON.stringify({ file, config, faultInReply })]
    const { stdout, code } = await exec(command, { env })
    return code === 0 ? JSON.parse(stdout) : { hasDied: true }
  }
  async function doctor(fault) {
    setFault(fault)
    const folders = Object.entries({ gpuCheckDir, openclCacheDir }).filter(([, value]) => value)
    const flags = ['-m', file, ...folders.map((entry) => `--set=${entry.join('=')}`)]
    const command = [process.execPath, path.join(PACKAGE, 'dist/lib/cli/main.js'), 'doctor']
    return (await exec([...command, ...flags], { env })).stdout
  }
  return { start, doctor, gpuCheckDir, thoughts: [reasoning, reasoning] }
}

for (const [fault, problem] of [
  ['wrong', /gives wrong results for/],
  ['fail', /fails to compute/]
]) {
  test(`${backend}: a driver's '${fault}' is found at load`, options, async (t) => {
    const { start, thoughts } = await setUp(t)
    const named = await start(fault)
    t.is(named.code, 'BACKEND_UNAVAILABLE')
    t.ok(problem.test(named.message), named.message)
    if (backend !== 'vulkan') return // 'auto' takes OpenCL only on an Adreno.
    const auto = await start(fault, { backend: 'auto' })
    t.alike([auto.gpuCheck, auto.backend, auto.thoughts], ['failed', 'cpu', thoughts])
    t.ok(problem.test(auto.warnings), auto.warnings)
  })
}

test(`${backend}: a pass is remembered, and a failure to compute is not`, options, async (t) => {
  const { start, thoughts } = await setUp(t)
  await start('fail')
  const healthy = await start()
  t.alike([healthy.gpuCheck, healthy.backend, healthy.thoughts], ['passed', backend, thoughts])
  t.is((await start('wrong')).gpuCheck, 'passed')
})

test(`${backend}: a driver that crashed in a check is not tried again`, options, async (t) => {
  const { start, thoughts } = await setUp(t)
  t.ok((await start('crash')).hasDied)
  t.ok(/crashed/.test((await start('crash')).message))
  if (backend !== 'vulkan') return
  const auto = await start('crash', { backend: 'auto' })
  t.alike([auto.gpuCheck, auto.backend, auto.thoughts], ['crashed-before', 'cpu', thoughts])
})

test(`${backend}: an app that is killed in a check keeps its GPU`, options, async (t) => {
  const { start, gpuCheckDir } = await setUp(t)
  const killed = async (...hoursAgo) => {
    t.ok((await start('kill')).hasDied)
    const [name] = fs.readdirSync(gpuCheckDir).filter((each) => each.endsWith('.attempts'))
    const times = hoursAgo.map((hours) => `${Math.floor(Date.now() / 1000) - 3600 * hours}\n`)
    return () => fs.writeFileSync(path.join(gpuCheckDir, name), times.join(''))
  }
  const twiceToday = await killed(2, 1)
  const twiceLongAgo = await killed(26, 25)
  t.is((await start()).gpuCheck, 'passed')
  twiceToday()
  t.ok(/crashed/.test((await start()).message), 'a driver that hangs is left alone for a day')
  twiceLongAgo()
  t.is((await start()).gpuCheck, 'passed')
})

for (const [fault, last] of [
  ['fail-once', backend],
  ['fail', 'cpu']
]) {
  test(`${backend}: after '${fault}' in a reply, it goes on, on ${last}`, options, async (t) => {
    const { start, thoughts } = await setUp(t)
    for (const spared of backend === 'vulkan' ? [0, 1, 4, 7, 9, 30] : [0, 300]) {
      const outcome = await start(undefined, { faultInReply: `${fault} ${spared}` })
      t.alike([outcome.backend, outcome.thoughts], [last, thoughts], `after ${spared} calls`)
      t.ok(/has failed/.test(outcome.warnings), outcome.warnings)
    }
  })

  test(`${backend}: after '${fault}', an embedder goes on, on ${last}`, options, async (t) => {
    const { start } = await setUp(t)
    const [expected] = (await start(undefined, { pooling: 'last' })).thoughts
    const outcome = await start(undefined, { pooling: 'last', faultInReply: `${fault} 0` })
    t.ok(outcome.backend === last && /has failed/.test(outcome.warnings), outcome.warnings)
    for (const vector of outcome.thoughts) {
      t.ok(vector.reduce((sum, value, index) => sum + value * expected[index], 0) > 0.99)
    }
  })
}

test(`${backend}: the doctor tells a good driver from a bad one`, options, async (t) => {
  const { doctor, gpuCheckDir } = await setUp(t)
  const good = await doctor()
  t.ok(new RegExp(`^${backend}: .*\\n(  .*\\n)*  Check: passed`, 'm').test(good), good)
  t.is(good.match(/It counts on/g).length, good.match(/Q4_0 weights/g).length)
  const bad = await doctor('wrong')
  t.ok(/Problem: it gives wrong results/.test(bad), bad)
  t.absent((good + bad).includes(path.dirname(path.dirname(gpuCheckDir))))
})
