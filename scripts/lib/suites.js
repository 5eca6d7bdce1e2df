// Runs test programs, shows what failed, and counts.
const { spawn } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { createInterface } = require('node:readline')
const { writeFixtures } = require('./folders')
const { ROOT, SetupError, step } = require('./shell')

/** @typedef {'passed' | 'failed' | 'skipped'} Verdict */

/** @type {Record<Verdict, number>} */
const counts = { passed: 0, failed: 0, skipped: 0 }

/** @type {import('./selection').Selection | undefined} */
let selection

/**
 * From now on, every suite runs only the chosen tests, and shows those that pass too.
 * @param {import('./selection').Selection} chosen
 */
function restrictTo(chosen) {
  selection = chosen
}

/**
 * @param {string} title
 * @param {string[]} command
 * @param {(line: string) => Verdict | undefined} verdictOf For the line that ends a test.
 * @param {NodeJS.ProcessEnv} [env]
 */
async function runSuite(title, [program = '', ...args], verdictOf, env = process.env) {
  step(title)
  const child = spawn(program, args, { cwd: ROOT, env, stdio: ['ignore', 'pipe', 'inherit'] })
  const exit = new Promise((resolve) => child.on('close', resolve).on('error', resolve))
  const before = { ...counts }
  /** @type {string[]} */
  let lines = []
  for await (const line of createInterface(child.stdout)) {
    lines.push(line)
    const verdict = verdictOf(line)
    if (verdict === undefined) continue
    counts[verdict]++
    if (verdict !== 'passed' || selection)
      console.log(verdict === 'failed' ? lines.join('\n') : line)
    lines = []
  }
  const status = await exit
  const ran = counts.passed + counts.skipped - before.passed - before.skipped
  // A test that was chosen by its name may exist on only one runtime.
  const lacksTests = ran === 0 && !selection?.name
  if ((status !== 0 || lacksTests) && counts.failed === before.failed) {
    counts.failed++
    console.log(`${lines.join('\n')}\n${title} ended with ${child.signalCode ?? status}`)
  }
}

/**
 * @param {string} title
 * @param {string[]} command
 */
function runNative(title, command) {
  if (selection?.native.length === 0) return
  // A test with parameters is called Prefix/Suite.Name/Parameter.
  const patterns = selection?.native.flatMap((name) => [name, `*/${name}/*`])
  const filter = patterns ? [`--gtest_filter=${patterns.join(':')}`] : []
  writeFixtures()
  /** @type {Record<string, Verdict>} */
  const verdicts = { OK: 'passed', FAILED: 'failed', SKIPPED: 'skipped' }
  return runSuite(
    title,
    [...command, ...filter],
    (line) => verdicts[/^\[ +(\w+) +\].*\(\d+ ms\)$/.exec(line)?.[1] ?? '']
  )
}

/** @param {'node' | 'bare'} runtime */
function executableOf(runtime) {
  if (runtime === 'node') return process.execPath
  const bare = String(require(require.resolve('bare-runtime'))())
  fs.chmodSync(bare, 0o755) // It is packed without the permission.
  return bare
}

/** @param {string} suite A folder under test/, or one of its files without `.test.js`. */
function filesOf(suite) {
  if (suite.includes('/')) return [`test/${suite}.test.js`]
  const names = fs.readdirSync(path.join(ROOT, 'test', suite))
  return names.filter((name) => name.endsWith('.test.js')).map((name) => `test/${suite}/${name}`)
}

/**
 * @param {'node' | 'bare'} runtime
 * @param {string[]} suites
 * @param {NodeJS.ProcessEnv} [env]
 * @param {string | string[]} [executable] With any arguments that come first.
 */
function runBrittle(runtime, suites, env, executable = executableOf(runtime)) {
  const files = suites.flatMap(filesOf).filter((file) => selection?.files.includes(file) ?? true)
  if (files.length === 0) return
  const command = [executable, 'test/run.js', ...files].flat()
  /** @param {string} line */
  const verdictOf = (line) => {
    if (line.startsWith('not ok ')) return 'failed'
    if (line.startsWith('ok ')) return line.endsWith('# SKIP') ? 'skipped' : 'passed'
  }
  const title = `Testing ${(selection ? files : suites).join(', ')} on ${runtime}`
  const variables = { ...(env ?? process.env), THINKCAP_TEST_NAME: selection?.name ?? '' }
  return runSuite(title, command, verdictOf, variables)
}

function report() {
  if (counts.passed + counts.failed + counts.skipped === 0) throw new SetupError('No test ran.')
  const skipped = counts.skipped > 0 ? `, ${counts.skipped} skipped` : ''
  console.log(`${counts.passed} passed, ${counts.failed} failed${skipped}`)
  if (counts.failed > 0) process.exitCode = 1
}

module.exports = { executableOf, report, restrictTo, runBrittle, runNative }
