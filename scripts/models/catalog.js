// The models that `npm start`, the tests and the benchmarks run, kept in the user's cache.
// The hub has them only as safetensors, so each is converted once. The package must be built.
const fs = require('node:fs')
const path = require('node:path')
const { nativeTool } = require('../lib/build')
const { cacheFolder } = require('../lib/folders')
const { ROOT, run, step } = require('../lib/shell')
const { convertLlama } = require('./convert')
const { convertBert } = require('./convert-bert')
const { convertProjector } = require('./convert-projector')

const SMOLLM = 'HuggingFaceTB/SmolLM2-135M-Instruct'
const SMOLLM3 = 'HuggingFaceTB/SmolLM3-3B'
const SMOLVLM = 'HuggingFaceTB/SmolVLM-256M-Instruct'
const THINKING_TEMPLATE = path.join(ROOT, 'examples', 'templates', 'thinking.jinja')

const SETTINGS_FILES = ['config.json', 'tokenizer.json', 'tokenizer_config.json']

/** @param {string} name */
async function download(name) {
  const { pull } = require('../../dist/lib/hub')
  const { clearStatus, downloadMeter } = require('../../dist/lib/cli/status')
  const [file] = await pull(name, { onProgress: downloadMeter() }).finally(clearStatus)
  return String(file)
}

/**
 * @param {string} repo
 * @param {string[]} names
 */
async function downloadAll(repo, names) {
  /** @type {import('./convert').Files} */
  const files = {}
  for (const name of names) files[name] = await download(`hf:${repo}/${name}`)
  return files
}

/**
 * @param {string} repo
 * @param {string} target
 * @param {typeof convertLlama} convert
 * @param {string[]} [names] Of the files that it needs besides the settings.
 */
async function ensureConverted(repo, target, convert, names = ['model.safetensors']) {
  if (fs.existsSync(target)) return target
  const files = await downloadAll(repo, [...SETTINGS_FILES, ...names])
  step(`Converting ${repo} to ${path.basename(target)}`)
  fs.mkdirSync(cacheFolder(), { recursive: true })
  convert(files, target)
  return target
}

const smolLmPath = () => path.join(cacheFolder(), 'SmolLM2-135M-Instruct-Q8_0.gguf')

/** The path of SmolLM2-135M-Instruct in Q8_0. */
function ensureSmolLm() {
  return ensureConverted(SMOLLM, smolLmPath(), convertLlama)
}

/** A conversion that was interrupted leaves gigabytes behind. One under way is minutes old. */
function removeAbandonedScratch() {
  for (const name of fs.readdirSync(cacheFolder())) {
    const folder = path.join(cacheFolder(), name)
    if (name.includes('.gguf.partial-') && Date.now() - fs.statSync(folder).mtimeMs > 3_600_000) {
      fs.rmSync(folder, { recursive: true, force: true })
    }
  }
}

/** The models that were trained to reason. A rule on replies is measured on each of them. */
const REASONERS = {
  smollm3: { repo: SMOLLM3, otherFiles: ['chat_template.jinja'] },
  granite: { repo: 'ibm-granite/granite-3.3-2b-instruct', otherFiles: [] }
}

/** @typedef {keyof typeof REASONERS} Reasoner */

const REASONER_NAMES = /** @type {Reasoner[]} */ (Object.keys(REASONERS))

/** @param {Reasoner} name */
function reasonerPath(name, type = 'Q4_0') {
  return path.join(cacheFolder(), `${path.basename(REASONERS[name].repo)}-${type}.gguf`)
}

/**
 * @param {string} type One that quantize.cpp knows.
 * @returns {typeof convertLlama}
 */
function convertingTo(type) {
  return (files, target) => {
    removeAbandonedScratch()
    const scratch = fs.mkdtempSync(`${target}.partial-`)
    const [unquantized, quantized] = [path.join(scratch, 'bf16'), path.join(scratch, type)]
    try {
      convertLlama(files, unquantized)
      run(nativeTool('quantize'), [unquantized, quantized, type])
      fs.renameSync(quantized, target)
    } finally {
      fs.rmSync(scratch, { recursive: true, force: true })
    }
  }
}

/**
 * The path of a reasoning model.
 * @param {Reasoner} name
 * @param {'Q4_0' | 'Q5_0' | 'Q2_K' | 'Q3_K_M' | 'Q4_K_M'} type
 */
function ensureReasoner(name, type = 'Q4_0') {
  const { repo, otherFiles } = REASONERS[name]
  return ensureConverted(repo, reasonerPath(name, type), convertingTo(type), [
    ...otherFiles,
    'generation_config.json',
    'model-00001-of-00002.safetensors',
    'model-00002-of-00002.safetensors'
  ])
}

/** The path of a real mixture of experts, in Q4_K_M. */
function ensureMixture() {
  const repo = 'ibm-granite/granite-3.1-1b-a400m-instruct'
  const target = path.join(cacheFolder(), `${path.basename(repo)}-Q4_K_M.gguf`)
  return ensureConverted(repo, target, convertingTo('Q4_K_M'))
}

/** The paths of SmolVLM-256M-Instruct in Q8_0, and of its projector. */
async function ensureSmolVlm() {
  const name = 'SmolVLM-256M-Instruct-Q8_0.gguf'
  const [model = '', projector = ''] = [name, `mmproj-${name}`].map((each) =>
    path.join(cacheFolder(), each)
  )
  return {
    model: await ensureConverted(SMOLVLM, model, convertLlama),
    projectionModel: await ensureConverted(SMOLVLM, projector, convertProjector)
  }
}

/** The paths of an embedding model and a reranker, both MiniLM with six layers, in float32. */
async function ensureMiniLms() {
  const ensure = (/** @type {string} */ repo) =>
    ensureConverted(repo, path.join(cacheFolder(), `${path.basename(repo)}-F32.gguf`), convertBert)
  return {
    embedder: await ensure('sentence-transformers/all-MiniLM-L6-v2'),
    reranker: await ensure('cross-encoder/ms-marco-MiniLM-L6-v2')
  }
}

module.exports = {
  ensureMiniLms,
  ensureMixture,
  REASONER_NAMES,
  SMOLLM,
  SMOLLM3,
  THINKING_TEMPLATE,
  download,
  ensureSmolLm,
  ensureReasoner,
  ensureSmolVlm,
  reasonerPath,
  smolLmPath
}
