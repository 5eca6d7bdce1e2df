// From a fresh clone to a package that loads. Each step is skipped when it is up to date.
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { isDeepStrictEqual } = require('node:util')
const { ensureArchive } = require('./archives')
const { useCmake } = require('./cmake')
const { writeProtocol } = require('./protocol')
const { ROOT, binOf, capture, run, step } = require('./shell')
const { requireBuildTools } = require('./tools')
const { ensureVendored } = require('./vendor')

const BUILD = path.join(ROOT, 'build', 'local')
const HOST = `${process.platform}-${process.arch}`
const ADDON = path.join(ROOT, 'prebuilds', HOST, 'thinkcap.bare')

/** @param {string} file */
function readJson(file) {
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {}
}

function ensureInstalled() {
  const { dependencies, devDependencies } = readJson(path.join(ROOT, 'package.json'))
  const isInstalled = Object.entries({ ...dependencies, ...devDependencies }).every(
    ([name, version]) =>
      readJson(path.join(ROOT, 'node_modules', name, 'package.json')).version === version
  )
  if (isInstalled) return
  step('Installing packages')
  // On Node 20, npm would warn at length about the AI SDK, which only its own tests load.
  const quiet = ['--no-audit', '--no-fund', '--loglevel=error']
  run('npm', ['install', '--include=dev', '--ignore-scripts', ...quiet])
}

/** A compiler takes up to 1.5 GB on llama.cpp's larger files. */
function parallelJobs() {
  const byMemory = Math.floor(os.totalmem() / 1.5e9)
  return String(Math.max(1, Math.min(os.availableParallelism(), byMemory)))
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Promise<void>} action
 */
async function inParallel(items, action) {
  const queue = items.values()
  const work = async () => {
    for (const item of queue) await action(item)
  }
  await Promise.all(Array.from({ length: Number(parallelJobs()) }, work))
}

/**
 * @param {string} folder
 * @param {Record<string, string>} settings
 */
function configure(folder, settings) {
  // On Windows, cmake-js finds Visual Studio for any build that brings no compiler of its own.
  const usesVisualStudio = process.platform === 'win32' && !settings.CMAKE_TOOLCHAIN_FILE
  const generator = usesVisualStudio ? [] : ['--generator', 'Ninja']
  const options = ['--out', folder, '--log-level', 'error', ...generator]
  // cmake-js adds linker flags for the machine that builds, which a phone's linker would refuse.
  // CMake reads what follows `--` last, and cmake/addon.cmake has the flags that we need.
  const defines = Object.entries(settings).map(([name, value]) => `-D${name}=${value}`)
  const overrides = ['--', '-UCMAKE_SHARED_LINKER_FLAGS', ...defines]
  capture(process.execPath, [binOf('cmake-js'), 'configure', ...options, ...overrides])
}

/** @param {Record<string, string>} settings */
const originOf = (settings) => [ROOT, settings.CMAKE_TOOLCHAIN_FILE].join()

/**
 * Configures `folder`, unless it already has these settings, and builds it.
 * @param {string} folder
 * @param {Record<string, string>} settings CMake variables.
 * @param {string[]} [targets]
 */
function compile(folder, settings, targets = []) {
  useCmake()
  const record = path.join(folder, 'thinkcap-settings.json')
  const { origin, ...previous } = readJson(record)
  const wanted = { ...previous, ...settings }
  if (wanted.THINKCAP_TESTS) ensureArchive('googletest')
  // CMake can neither move a build folder nor change its compiler.
  const isForeign = origin !== originOf(wanted)
  if (isForeign) fs.rmSync(folder, { recursive: true, force: true })
  if (isForeign || !isDeepStrictEqual(wanted, previous)) {
    fs.rmSync(record, { force: true })
    configure(folder, wanted)
    fs.writeFileSync(record, JSON.stringify({ ...wanted, origin: originOf(wanted) }))
  }
  const only = targets.length > 0 ? ['--target', ...targets] : []
  run('cmake', ['--build', folder, '--config', 'Release', '--parallel', parallelJobs(), ...only], {
    // Lets one cache serve every checkout.
    env: { CCACHE_BASEDIR: ROOT, ...process.env }
  })
}

/**
 * Replaces a file without touching the old one, which a running process may have mapped.
 * @param {string} from
 * @param {string} to
 */
function install(from, to) {
  if (fs.existsSync(to) && fs.readFileSync(from).equals(fs.readFileSync(to))) return
  fs.mkdirSync(path.dirname(to), { recursive: true })
  fs.copyFileSync(from, `${to}.new`)
  fs.renameSync(`${to}.new`, to)
}

function compileTypeScript() {
  run(process.execPath, [binOf('typescript', 'tsc'), '--project', 'tsconfig.json'])
}

function prepareSources() {
  requireBuildTools()
  ensureInstalled()
  ensureVendored()
  for (const decoder of ['libwebp', 'libjpeg-turbo']) ensureArchive(decoder)
  writeProtocol()
}

/** @param {{ tests?: boolean }} [options] */
function build({ tests = false } = {}) {
  prepareSources()
  step('Building (the first time takes several minutes)')
  compile(BUILD, tests ? { THINKCAP_TESTS: 'ON' } : {}, tests ? [] : ['thinkcap'])
  // What is left of a portable build would make this one pass for portable too.
  const folder = path.dirname(ADDON)
  for (const name of fs.existsSync(folder) ? fs.readdirSync(folder) : []) {
    if (name !== path.basename(ADDON)) fs.rmSync(path.join(folder, name), { recursive: true })
  }
  install(path.join(BUILD, 'Release', 'thinkcap.bare'), ADDON)
  compileTypeScript()
}

/**
 * Builds a program of bench/native or scripts/models, and returns its path.
 * @param {string} name
 */
function nativeTool(name) {
  compile(BUILD, {}, [name])
  return path.join(BUILD, name)
}

module.exports = {
  ADDON,
  BUILD,
  HOST,
  build,
  compile,
  compileTypeScript,
  ensureInstalled,
  inParallel,
  nativeTool,
  parallelJobs,
  prepareSources
}
