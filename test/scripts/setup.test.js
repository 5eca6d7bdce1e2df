const test = require('brittle')
const { spawnSync } = require('node:child_process')
const path = require('node:path')
const { quantizeQ8, toHalf } = require('../../scripts/models/quantize')
const { ROOT } = require('../helpers')

test('the build names every missing tool, with how to get it', async (t) => {
  const env = { PATH: await t.tmp() }
  const { status, stderr } = spawnSync(process.execPath, [path.join(ROOT, 'scripts/build.js')], {
    env
  })
  t.is(status, 1)
  t.ok(/git: \w+.*a C\+\+20 compiler: \w+/s.test(stderr), String(stderr))
})

test('half precision rounds to the nearest value, and a tie to the even one', (t) => {
  const values = [1, 65504, 2 ** -14, 2 ** -24, 1 + 2 ** -11, 1 + 3 * 2 ** -11, 2 - 2 ** -12]
  t.alike(values.map(toHalf), [0x3c00, 0x7bff, 0x0400, 0x0001, 0x3c00, 0x3c02, 0x4000])
})

test('Q8_0 scales each block to 127, and rounds halves away from zero', (t) => {
  const weights = new Float32Array(64)
  weights.set([-127, 0.5, -0.5, 63.4])
  const bytes = quantizeQ8(weights)
  t.alike(
    [bytes.length, bytes.readUInt16LE(0), ...new Int8Array(bytes.subarray(2, 6))],
    [68, 0x3c00, -127, 1, -1, 63]
  )
  t.ok(bytes.subarray(34).every((byte) => byte === 0))
})

test('a release that lacks a platform is refused, and says which', (t) => {
  const { status, stderr } = spawnSync(
    process.execPath,
    ['scripts/release.js', '--without', 'ios-arm64'],
    { cwd: ROOT, encoding: 'utf8' }
  )
  t.is(status, 1)
  t.ok(/Nothing was packed/.test(stderr) && /has only a local build/.test(stderr), stderr)
  t.absent(/ios-arm64 has/.test(stderr))
})
