// npm test: sets everything up, and runs the native tests and the brittle suites on both runtimes.
// docs/building.md describes the flags.
const fs = require('node:fs')
const path = require('node:path')
const { runAppleSuite } = require('./lib/apple-suite')
const { runOldRuntimeSuites } = require('./lib/old-runtime-suites')
const { runArmSuite } = require('./lib/arm-suite')
const { node22Prefix } = require('./lib/conda')
const { has } = require('./lib/tools')
const { runGpuSuites } = require('./lib/gpu-suites')
const { runSanitizerSuites } = require('./lib/sanitizer-suites')
const { runWindowsSuite } = require('./lib/windows-suite')
const { stagePackage } = require('./lib/staged-package')
const { BUILD, build } = require('./lib/build')
const { SetupError, main, step, userPath } = require('./lib/shell')
const { report, runBrittle, runNative } = require('./lib/suites')
const {
  ensureMiniLms,
  ensureSmolLm,
  ensureReasoner,
  ensureSmolVlm,
  reasonerPath
} = require('./models/catalog')

/**
 * Outside CI, a model that cannot be had only skips its tests.
 * @param {() => Promise<string>} ensure
 */
async function modelOrNothing(ensure) {
  try {
    return await ensure()
  } catch (error) {
    const { code, message } = Object(error)
    if (process.env.CI || code !== 'MODEL_LOAD_FAILED') throw error
    step(`The tests on a real model will be skipped: ${message}`)
    return ''
  }
}

/** The variables that name the real models. */
async function realModels() {
  const own = process.env.THINKCAP_TEST_MODEL
  return {
    THINKCAP_TEST_MODEL: own ? userPath(own) : await modelOrNothing(ensureSmolLm),
    THINKCAP_TEST_VISION: await modelOrNothing(async () => JSON.stringify(await ensureSmolVlm())),
    THINKCAP_TEST_EMBEDDERS: await modelOrNothing(async () => JSON.stringify(await ensureMiniLms()))
  }
}

/** The suites beyond the usual ones. Each needs a large download, more tools or many minutes. */
const EXTRAS = [
  '--reasoner',
  '--granite',
  '--slow',
  '--gpu',
  '--install',
  '--old-runtimes',
  '--arm',
  '--windows',
  '--apple',
  '--sanitizers'
]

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
 * SmolLM3-3B is a download of 6 GB, so its tests run only if they are asked for or it is here.
 * @param {boolean} isAskedFor
 */
async function reasonerOrNothing(isAskedFor) {
  if (isAskedFor || fs.existsSync(reasonerPath('smollm3'))) return ensureReasoner('smollm3')
  step(
    'The tests on SmolLM3-3B will be skipped. To download it (6.2 GB) and run them: npm test -- --reasoner'
  )
  return ''
}

/** @param {string} reasoner */
async function runUsualSuites(reasoner) {
  const env = { ...process.env, ...(await realModels()), THINKCAP_TEST_REASONER: reasoner }
  await runNative('Testing the native code', [path.join(BUILD, 'native-tests')])
  await runBrittle('node', ['unit', 'integration', 'apps', 'scripts'], env)
  await runAiSdkSuite(env)
  await runBrittle('bare', ['unit', 'integration'], env)
}

/** @param {string} reasoner */
async function runReasonerSuite(reasoner) {
  const env = { ...process.env, THINKCAP_TEST_REASONER: reasoner }
  await runBrittle('node', ['reasoner'], env)
  await runBrittle('bare', ['reasoner'], env)
}

main(async () => {
  const flags = process.argv.slice(2)
  const unknown = flags.find((flag) => ![...EXTRAS, '--only'].includes(flag))
  if (unknown)
    throw new SetupError(`Expected any of ${EXTRAS.join(', ')}, --only but received '${unknown}'.`)
  const isOnly = flags.includes('--only')
  build({ tests: !isOnly }) // Even with --only, as converting a model takes the local build.
  if (!isOnly || flags.includes('--reasoner')) {
    const reasoner = await reasonerOrNothing(flags.includes('--reasoner'))
    if (!isOnly) await runUsualSuites(reasoner)
    await runReasonerSuite(reasoner)
  }
  if (flags.includes('--granite')) await runReasonerSuite(await ensureReasoner('granite'))
  if (flags.includes('--slow'))
    await runBrittle('node', ['slow'], { ...process.env, ...(await realModels()) })

  const needsPackage = ['--gpu', '--install', '--old-runtimes'].some((flag) => flags.includes(flag))
  const staged = needsPackage ? await stagePackage() : ''
  if (flags.includes('--gpu')) await runGpuSuites(staged)
  if (flags.includes('--install')) {
    await runBrittle('node', ['install'], { ...process.env, THINKCAP_TEST_PACKAGE: staged })
  }
  if (flags.includes('--old-runtimes')) await runOldRuntimeSuites(staged, await realModels())
  if (flags.includes('--arm')) await runArmSuite(await realModels())
  if (flags.includes('--windows')) {
    await runWindowsSuite({
      ...(await realModels()),
      THINKCAP_TEST_REASONER: await ensureReasoner('smollm3')
    })
  }
  if (flags.includes('--apple')) await runAppleSuite()
  if (flags.includes('--sanitizers')) await runSanitizerSuites()
  report()
})
