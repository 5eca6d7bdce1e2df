// Portable binaries for one platform, packed by prebuildify.
const fs = require('node:fs')
const path = require('node:path')
const { promisify } = require('node:util')
const { compile, compileTypeScript, ensureInstalled, prepareSources } = require('./build')
const { presetSettings } = require('./presets')
const { ensureArchive } = require('./archives')
const { ROOT, SetupError, capture, step } = require('./shell')
const { toolchainSettings } = require('./toolchains')
const { SOURCE } = require('./vendor')

const MAX_BYTES = 70e6

/**
 * Builds into build/<target>, and returns that folder.
 * @param {string} target
 * @param {Record<string, string>} [overrides]
 * @param {string[]} [only] CMake targets.
 */
function compileFor(target, overrides = {}, only = []) {
  prepareSources()
  // Such as -DGGML_OPENCL=OFF, or where a cross build's OpenCL is.
  const extra = [...(process.env.THINKCAP_CMAKE_ARGS ?? '').matchAll(/-D([\w-]+)=(\S*)/g)]
  const settings = {
    ...presetSettings(target),
    ...Object.fromEntries(extra.map(([, name, value]) => [name, value])),
    ...overrides
  }
  const folder = path.join(ROOT, 'build', target)
  step(`Building for ${target}`)
  compile(
    folder,
    { ...toolchainSettings(target, settings.GGML_VULKAN === 'ON'), ...settings },
    only
  )
  return folder
}

/** @param {string} header A library in one file. */
const licenceAtEndOf = (header) =>
  header.slice(header.lastIndexOf('This software is available'), header.lastIndexOf('*/'))

/** The licences of all the code that is compiled in. */
function licences() {
  const files = {
    'llama.cpp and ggml': path.join(SOURCE, 'LICENSE'),
    'JSON for Modern C++': path.join(SOURCE, 'licenses', 'LICENSE-jsonhpp'),
    xxHash: path.join(SOURCE, 'vendor', 'hash', 'xxhash', 'LICENSE'),
    libwebp: path.join(ensureArchive('libwebp'), 'COPYING'),
    'libjpeg-turbo, based in part on the work of the Independent JPEG Group': path.join(
      ensureArchive('libjpeg-turbo'),
      'LICENSE.md'
    ),
    'node-addon-api': path.join(ROOT, 'node_modules', 'node-addon-api', 'LICENSE.md'),
    'node-api-headers': path.join(ROOT, 'node_modules', 'node-api-headers', 'LICENSE')
  }
  const texts = Object.entries(files).map(
    ([name, file]) => `# ${name}\n\n${fs.readFileSync(file, 'utf8')}`
  )
  const khronos = `# Vulkan, SPIR-V and OpenCL headers

Copyright The Khronos Group Inc. Builds with a GPU backend include them under the Apache License 2.0
(https://www.apache.org/licenses/LICENSE-2.0) or, for SPIR-V, the MIT License.
`
  const stb = fs.readFileSync(path.join(SOURCE, 'vendor', 'stb', 'stb_image.h'), 'utf8')
  const stbLicence = `# stb_image\n\n${licenceAtEndOf(stb)}`
  const audio = fs.readFileSync(path.join(SOURCE, 'vendor', 'miniaudio', 'miniaudio.h'), 'utf8')
  const audioLicence = `# miniaudio\n\n${licenceAtEndOf(audio)}`
  return [...texts, stbLicence, audioLicence, khronos].join('\n')
}

/**
 * What prebuildify runs in place of node-gyp. It expects the addon in build/Release under the
 * working folder, and copies `artifacts` beside it.
 * @param {string} target
 */
function stage(target) {
  const folder = compileFor(target)
  const artifacts = path.resolve('artifacts')
  capture('cmake', [
    '--install',
    folder,
    '--component',
    'thinkcap',
    '--strip',
    '--prefix',
    artifacts
  ])
  fs.writeFileSync(path.join(artifacts, 'THIRD-PARTY-LICENSES.md'), licences())
  fs.mkdirSync('build/Release', { recursive: true })
  fs.copyFileSync(path.join(artifacts, 'thinkcap.node'), 'build/Release/thinkcap.node')
  fs.renameSync(path.join(artifacts, 'thinkcap.node'), path.join(artifacts, 'thinkcap.bare'))
}

/**
 * Fills prebuilds/<target> under `out`.
 * @param {string} target
 * @param {string} [out]
 */
async function prebuild(target, out = ROOT) {
  presetSettings(target)
  ensureInstalled()
  const cwd = path.join(ROOT, 'build', `${target}-stage`)
  const folder = path.join(out, 'prebuilds', target)
  for (const stale of [cwd, folder]) fs.rmSync(stale, { recursive: true, force: true })
  fs.mkdirSync(cwd, { recursive: true })
  await promisify(require(require.resolve('prebuildify')))({
    name: 'thinkcap',
    napi: true,
    platform: target.slice(0, target.indexOf('-')),
    arch: target.slice(target.indexOf('-') + 1),
    // It runs this through a shell. A relative path keeps the checkout's name out of the command.
    nodeGyp: `node ../../scripts/prebuild.js --stage ${target}`,
    shell: true,
    artifacts: path.join(cwd, 'artifacts'),
    cwd,
    out
  })
  compileTypeScript()

  const files = fs
    .readdirSync(folder, { recursive: true })
    .map((name) => fs.statSync(path.join(folder, String(name))))
  const bytes = files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0)
  step(`prebuilds/${target} takes ${(bytes / 1e6).toFixed(1)} MB`)
  if (bytes > MAX_BYTES) throw new SetupError(`That is above the limit of ${MAX_BYTES / 1e6} MB.`)
}

module.exports = { compileFor, prebuild, stage }
