// Which tests the words after `npm test --` choose: files, folders, and a part of a test's name.
const fs = require('node:fs')
const path = require('node:path')
const { compileTypeScript, ensureInstalled } = require('./build')
const { ROOT, SetupError, capture, userPath } = require('./shell')

/**
 * @typedef {object} Selection
 * @property {string} name A part of the names of the chosen tests, or '' for all.
 * @property {string[]} files The chosen JavaScript files, such as test/unit/options.test.js.
 * @property {string[]} native The chosen C++ tests, each as Suite.Name.
 * @property {string[]} models The real models that those tests need, such as VISION.
 */

/** The folders under test/ in which a name alone is looked for. */
const USUAL = ['native', 'unit', 'integration', 'apps', 'scripts', 'ai-sdk', 'reasoner']

/** The files of these folders can be loaded before their suite is set up. */
const LISTABLE = [...USUAL, 'slow']

/** @param {string} file */
const suiteOf = (file) => String(file.split('/')[1])

/** @param {string} file A file or folder. */
function testFilesIn(file) {
  const isFolder = fs.statSync(file).isDirectory()
  const all = isFolder ? fs.readdirSync(file, { recursive: true }) : ['']
  return all
    .map((name) => path.relative(ROOT, path.join(file, String(name))).replaceAll(path.sep, '/'))
    .filter((name) => /^test\/.*(\.test\.js|-test\.cpp)$/.test(name))
}

/** @param {string} word */
const isPath = (word) => /^(\.[\\/])?test[\\/]|\.(js|cpp)$/.test(word)

/** @param {string} word A path from where npm was called, or from the checkout. */
function filesNamedBy(word) {
  const found = [userPath(word), path.join(ROOT, word)].find(fs.existsSync)
  const files = found ? testFilesIn(found) : []
  if (files.length === 0) throw new SetupError(`There are no tests in '${word}'.`)
  return files
}

/**
 * @param {string} file
 * @param {string} name It may also be a whole name as GoogleTest prints it, with a parameter.
 */
function nativeTestsIn(file, name) {
  const source = fs.readFileSync(path.join(ROOT, file), 'utf8')
  const wanted = name.toLowerCase().replace(/^(?:\w+\/)?(\w+\.\w+)\/.*/, '$1')
  return [...source.matchAll(/^TEST(?:_[FP])?\((\w+),\s*(\w+)\)/gm)]
    .map(([, suite, test]) => `${suite}.${test}`)
    .filter((test) => test.toLowerCase().includes(wanted))
}

/**
 * Loads the files without running their tests.
 * @param {string[]} files
 * @param {string} name
 * @returns {{ file: string, models: string[] }[]}
 */
function javaScriptTestsIn(files, name) {
  if (files.length === 0) return []
  ensureInstalled()
  compileTypeScript()
  const env = { ...process.env, THINKCAP_TEST_LIST: '1', THINKCAP_TEST_NAME: name }
  const lines = capture(process.execPath, ['test/run.js', ...files], { env }).split('\n')
  return lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line))
}

/**
 * @param {string[]} words
 * @returns {Selection}
 */
function readSelection(words) {
  const name = words.filter((word) => !isPath(word)).join(' ')
  const paths = words.some(isPath) ? words.filter(isPath) : USUAL.map((suite) => `test/${suite}`)
  const candidates = [...new Set(paths.flatMap(filesNamedBy))]
  const scripts = candidates.filter((file) => file.endsWith('.js'))
  const isListable = (/** @type {string} */ file) => LISTABLE.includes(suiteOf(file))

  const tests = javaScriptTestsIn(scripts.filter(isListable), name)
  const unlisted = scripts.filter((file) => !isListable(file))
  const files = [...new Set(tests.map(({ file }) => file)), ...unlisted]
  const native = candidates
    .filter((file) => file.endsWith('.cpp'))
    .flatMap((file) => nativeTestsIn(file, name))
  if (files.length + native.length === 0) {
    throw new SetupError(`No test in ${paths.join(', ')} has '${name}' in its name.`)
  }
  const models = tests.flatMap(({ file, models }) =>
    suiteOf(file) === 'reasoner' ? [...models, 'REASONER'] : models
  )
  // The tests of test/platform cannot be listed, and one of them runs the small model.
  if (unlisted.some((file) => suiteOf(file) === 'platform')) models.push('MODEL')
  return { name, files, native, models: [...new Set(models)] }
}

module.exports = { readSelection, suiteOf }
