// The models that `npm start`, the tests and the benchmarks run, kept in the user's cache.
const fs = require('node:fs')
const path = require('node:path')
const { cacheFolder } = require('../lib/folders')
const { ROOT, step } = require('../lib/shell')
const { convertSmolLm } = require('./convert')
const { convertProjector } = require('./convert-projector')

const SMOLLM = 'HuggingFaceTB/SmolLM2-135M-Instruct'
const SMOLVLM = 'HuggingFaceTB/SmolVLM-256M-Instruct'
const THINKING_TEMPLATE = path.join(ROOT, 'examples', 'templates', 'thinking.jinja')

/**
 * Needs the package to be built.
 * @param {string} name
 */
async function download(name) {
  const { pull } = require('../../dist/lib/hub')
  const { clearStatus, downloadMeter } = require('../../dist/lib/cli/status')
  const [file] = await pull(name, { onProgress: downloadMeter() }).finally(clearStatus)
  return String(file)
}

function smolLmPath() {
  return path.join(cacheFolder(), 'SmolLM2-135M-Instruct-Q8_0.gguf')
}

/**
 * The hub has these models only as safetensors.
 * @param {string} repo
 * @param {string} target
 * @param {typeof convertSmolLm} convert
 */
async function ensureConverted(repo, target, convert) {
  if (fs.existsSync(target)) return target
  const names = ['config.json', 'tokenizer.json', 'tokenizer_config.json', 'model.safetensors']
  /** @type {Record<string, string>} */
  const files = {}
  for (const name of names) files[name] = await download(`hf:${repo}/${name}`)
  step(`Converting ${repo} to ${path.basename(target)}`)
  fs.mkdirSync(cacheFolder(), { recursive: true })
  convert(files, target)
  return target
}

/** The path of SmolLM2-135M-Instruct in Q8_0. */
function ensureSmolLm() {
  return ensureConverted(SMOLLM, smolLmPath(), convertSmolLm)
}

/** The paths of SmolVLM-256M-Instruct in Q8_0, and of its projector. */
async function ensureSmolVlm() {
  const name = 'SmolVLM-256M-Instruct-Q8_0.gguf'
  const [model = '', projector = ''] = [name, `mmproj-${name}`].map((each) =>
    path.join(cacheFolder(), each)
  )
  return {
    model: await ensureConverted(SMOLVLM, model, convertSmolLm),
    projectionModel: await ensureConverted(SMOLVLM, projector, convertProjector)
  }
}

/** @returns {Promise<{ path: string, template?: string }>} */
async function ensureDefaultModel() {
  try {
    return { path: await download(require('../../dist/lib/cli/arguments').DEFAULT_MODEL) }
  } catch (error) {
    const { cause, message } = Object(error)
    const isRefused = [401, 403, 404, 451].includes(cause?.status)
    if (!isRefused && !fs.existsSync(smolLmPath())) throw error
    step(`The hub ${isRefused ? 'refused' : 'did not give'} the default model. ${message}`)
    step(`Falling back to ${SMOLLM}, with a template that opens a reasoning block.`)
    step('That model was not trained to reason: it shows the budget at work, not good thinking.')
    return { path: await ensureSmolLm(), template: THINKING_TEMPLATE }
  }
}

module.exports = { THINKING_TEMPLATE, ensureDefaultModel, ensureSmolLm, ensureSmolVlm }
