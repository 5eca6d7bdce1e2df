// npm run fuzz [-- --seconds N] [NAME...]: runs the programs of test/fuzz under libFuzzer.
const { execFile } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { promisify } = require('node:util')
const { readArguments } = require('./lib/arguments')
const { compile, inParallel, prepareSources } = require('./lib/build')
const { ROOT, SetupError, main, step } = require('./lib/shell')
const { has } = require('./lib/tools')

const FOLDER = path.join(ROOT, 'build', 'fuzz')

/** @type {Record<string, (string | Buffer)[]>} */
const SEEDS = require(path.join(ROOT, 'test', 'fuzz', 'seeds.js'))

/**
 * @param {string} name
 * @param {string} seconds
 */
async function fuzz(name, seconds) {
  const corpus = path.join(FOLDER, 'corpus', name)
  fs.mkdirSync(corpus, { recursive: true })
  for (const [index, seed] of (SEEDS[name] ?? []).entries()) {
    fs.writeFileSync(path.join(corpus, `seed-${index}`), seed)
  }
  step(`Fuzzing ${name} for ${seconds} s`)
  const flags = [
    `-max_total_time=${seconds}`,
    '-timeout=400',
    `-artifact_prefix=${FOLDER}/${name}-`
  ]
  const options = { cwd: ROOT, maxBuffer: 1 << 28 }
  try {
    const program = path.join(FOLDER, `fuzz-${name}`)
    const { stderr } = await promisify(execFile)(program, [corpus, ...flags], options)
    console.log(`${name}: nothing found in ${/Done (\d+) runs/.exec(stderr)?.[1]} inputs`)
  } catch (error) {
    console.log(`${name}:\n${String(Object(error).stderr).replace(/^#\d+\t.*\n/gm, '')}`)
    process.exitCode = 1
  }
}

main(async () => {
  const usage = `Usage: npm run fuzz -- [--seconds 600] [${Object.keys(SEEDS).join(' ')}]`
  const { values, positionals } = readArguments(usage, {
    seconds: { type: 'string', default: '600' }
  })
  const names = positionals.length > 0 ? positionals : Object.keys(SEEDS)
  if (!names.every((name) => name in SEEDS) || !/^[1-9]\d*$/.test(values.seconds))
    throw new SetupError(usage)
  const suffix = ['', '-14', '-19'].find((each) => has(`clang++${each}`))
  if (suffix === undefined)
    throw new SetupError('Fuzzing needs: sudo apt install clang libclang-rt-dev')
  prepareSources()
  const settings = {
    CMAKE_C_COMPILER: `clang${suffix}`,
    CMAKE_CXX_COMPILER: `clang++${suffix}`,
    CMAKE_C_FLAGS_RELEASE: '-DNDEBUG', // Little of llama.cpp runs, so it is not optimized.
    CMAKE_CXX_FLAGS_RELEASE: '-DNDEBUG',
    THINKCAP_SANITIZE: 'fuzzer-no-link,address,undefined'
  }
  compile(
    FOLDER,
    settings,
    names.map((name) => `fuzz-${name}`)
  )
  await inParallel(names, (name) => fuzz(name, values.seconds))
})
