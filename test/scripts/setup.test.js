const test = require('brittle')
const { spawnSync } = require('node:child_process')
const { createHash } = require('node:crypto')
const fs = require('node:fs')
const path = require('node:path')
const { pathToFileURL } = require('node:url')
const { unpackPinned } = require('../../scripts/lib/archives')
const { useCmake } = require('../../scripts/lib/cmake')
const { NDK_VERSION } = require('../../scripts/lib/ndk')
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

test('a build for phones names what is missing before it starts', async (t) => {
  const empty = await t.tmp()
  const phone = (...words) => {
    const env = { PATH: empty, ANDROID_HOME: empty }
    const { status, stderr } = spawnSync(process.execPath, ['scripts/phone.js', ...words], {
      cwd: ROOT,
      env
    })
    t.is(status, 1)
    return String(stderr)
  }
  const all = phone('Android', 'ios', 'android-x64', '--vulkan')
  const tools = [...all.matchAll(/^ {2}([\w' +]+?)[:,(]/gm)].map(([, name]) => name.trim())
  t.alike(tools, ['git', 'a C++20 compiler', "Android's NDK", 'micromamba', 'Xcode'])
  t.ok(all.startsWith('error: ') && all.includes(`sdkmanager "ndk;${NDK_VERSION}"`), all)
  t.ok(/Usage: /.test(phone()))
  t.ok(/android-x64.* but received 'windows'/.test(phone('windows')))
  t.ok(/--vulkan is for android-arm64/.test(phone('ios', '--vulkan')))
})

test('an archive is unpacked only if it has the pinned hash', async (t) => {
  const folder = await t.tmp()
  fs.mkdirSync(path.join(folder, 'crate/source'), { recursive: true })
  fs.writeFileSync(path.join(folder, 'crate/source/a.c'), 'int a;')
  useCmake()
  spawnSync('cmake', ['-E', 'tar', 'czf', 'crate.tgz', 'crate'], { cwd: folder })
  const archive = path.join(folder, 'crate.tgz')
  const sha256 = createHash('sha256').update(fs.readFileSync(archive)).digest('hex')
  const pin = {
    version: '1',
    url: pathToFileURL(archive).href,
    sha256,
    megabytes: 1,
    folder: 'crate/source'
  }
  const target = path.join(folder, 'my vendor', 'library')

  t.exception(() => unpackPinned({ ...pin, sha256: '0' }, target), /SHA-256 0 but received/)
  t.alike(fs.readdirSync(path.dirname(target)), [])
  unpackPinned(pin, target)
  fs.rmSync(archive)
  unpackPinned(pin, target) // A folder that is up to date needs no download.
  t.is(fs.readFileSync(path.join(target, 'a.c'), 'utf8'), 'int a;')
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
