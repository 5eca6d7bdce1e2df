// npm test: sets everything up, and runs the native tests and the brittle suites on both runtimes.
// CONTRIBUTING.md shows how to run a few tests, and docs/building.md describes the flags.
const path = require('node:path')
const { runAppleSuite } = require('./lib/apple-suite')
const { readArguments } = require('./lib/arguments')
const { runArmSuite } = require('./lib/arm-suite')
const { BUILD, HOST, build } = require('./lib/build')
const { node22Prefix } = require('./lib/conda')
const { runGpuSuites } = require('./lib/gpu-suites')
const { runOldRuntimeSuites } = require('./lib/old-runtime-suites')
const { runPhoneSuite } = require('./lib/phone-suite')
const { runSanitizerSuites } = require('./lib/sanitizer-suites')
const { readSelection, suiteOf } = require('./lib/selection')
const { main } = require('./lib/shell')
const { stagePackage } = require('./lib/staged-package')
const { report, restrictTo, runBrittle, runNative } = require('./lib/suites')
const { reasonerOrNothing, smallModels } = require('./lib/test-models')
const { has } = require('./lib/tools')
const { runWindowsSuite } = require('./lib/windows-suite')
const { ensureReasoner } = require('./models/catalog')

/** @typedef {import('./lib/selection').Selection} Selection */

/** The suites beyond the usual ones. Each needs a large download, more tools or many minutes. */
const EXTRAS = [
  'reasoner',
  'granite',
  'slow',
  'gpu',
  'install',
  'old-runtimes',
  'arm',
  'phone',
  'windows',
  'apple',
  'sanitizers'
]

/** @type {Record<string, string>} The extra suite that sets up the tests of a folder. */
const EXTRA_OF_FOLDER = {
  slow: 'slow',
  gpu: 'gpu',
  install: 'install',
  platform: 'old-runtimes',
  phone: 'phone',
  apple: 'apple'
}

const USAGE = `Usage: npm test -- [FILE or FOLDER...] [PART OF A TEST'S NAME] [--only] [SUITE...]
The suites are ${EXTRAS.map((name) => `--${name}`).join(' ')}. --only leaves out the usual ones.`

/**
 * The AI SDK and OpenAI's client need Node 22. Their tests skip themselves on an older one, except
 * in CI.
 * @param {NodeJS.ProcessEnv} env
 */
function runAiSdkSuite(env) {
  const isOld = Number.parseInt(process.versions.node, 10) < 22
  const node = isOld && has('micromamba') ? path.join(node22Prefix(), 'bin', 'node') : undefined
  return runBrittle('node', ['ai-sdk'], env, node)
}

/**
 * @param {string} reasoner
 * @param {Selection} [selection]
 */
async function runUsualSuites(reasoner, selection) {
  const models = await smallModels(selection?.models)
  const env = { ...process.env, ...models, THINKCAP_TEST_REASONER: reasoner }
  await runNative('Testing the native code', [path.join(BUILD, 'native-tests')])
  await runBrittle('node', ['unit', 'integration', 'apps', 'scripts'], env)
  if (selection?.files.some((file) => suiteOf(file) === 'ai-sdk') ?? true) await runAiSdkSuite(env)
  await runBrittle('bare', ['unit', 'integration'], env)
}

/** @param {string} reasoner */
async function runReasonerSuite(reasoner) {
  const env = { ...process.env, THINKCAP_TEST_REASONER: reasoner }
  await runBrittle('node', ['reasoner'], env)
  await runBrittle('bare', ['reasoner'], env)
}

/**
 * @param {Set<string>} extras
 * @param {Selection} [selection]
 */
async function runExtraSuites(extras, selection) {
  const models = () => smallModels(selection?.models)
  if (extras.has('granite')) await runReasonerSuite(await ensureReasoner('granite'))
  if (extras.has('slow'))
    await runBrittle('node', ['slow'], { ...process.env, ...(await models()) })

  const needsPackage = ['gpu', 'install', 'old-runtimes'].some((name) => extras.has(name))
  const staged = needsPackage ? stagePackage([HOST], 'package') : ''
  if (extras.has('gpu')) await runGpuSuites(staged)
  if (extras.has('install')) {
    await runBrittle('node', ['install'], { ...process.env, THINKCAP_TEST_PACKAGE: staged })
  }
  if (extras.has('old-runtimes')) await runOldRuntimeSuites(staged, await models())
  if (extras.has('arm')) await runArmSuite(await models())
  if (extras.has('phone')) await runPhoneSuite()
  if (extras.has('windows')) {
    const THINKCAP_TEST_REASONER = await ensureReasoner('smollm3')
    await runWindowsSuite({ ...(await models()), THINKCAP_TEST_REASONER })
  }
  if (extras.has('apple')) await runAppleSuite()
  if (extras.has('sanitizers')) await runSanitizerSuites()
}

/** @param {Selection} selection */
const hasOnlyUnitTests = ({ files, native }) =>
  native.length === 0 && files.every((file) => suiteOf(file) === 'unit')

main(async () => {
  const flags = [...EXTRAS, 'only', 'help'].map((name) => [name, { type: 'boolean' }])
  const { values, positionals } = readArguments(USAGE, Object.fromEntries(flags))
  const extras = new Set(Object.keys(values))
  if (extras.has('help')) return console.log(USAGE)
  const runsUsual = !extras.has('only')

  const selection = positionals.length > 0 ? readSelection(positionals) : undefined
  if (selection) restrictTo(selection)
  for (const file of selection?.files ?? []) extras.add(EXTRA_OF_FOLDER[suiteOf(file)] ?? '')

  // Unit tests need no binary. Even --only needs the local build, which converts the models.
  if (!selection || !hasOnlyUnitTests(selection)) {
    build({ tests: runsUsual && selection?.native.length !== 0 })
  }
  if (runsUsual || extras.has('reasoner')) {
    const needsReasoner = selection?.models.includes('REASONER') ?? true
    const reasoner = needsReasoner ? await reasonerOrNothing(extras.has('reasoner')) : ''
    if (runsUsual) await runUsualSuites(reasoner, selection)
    await runReasonerSuite(reasoner)
  }
  await runExtraSuites(extras, selection)
  report()
})
