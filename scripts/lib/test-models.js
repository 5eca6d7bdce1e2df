// The real models that the tests run on, as the variables that name their files.
const fs = require('node:fs')
const {
  ensureMiniLms,
  ensureReasoner,
  ensureSmolLm,
  ensureSmolVlm,
  reasonerPath
} = require('../models/catalog')
const { step, userPath } = require('./shell')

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

const OWN_MODEL = process.env.THINKCAP_TEST_MODEL

/** @type {Record<string, () => Promise<string>>} By the end of the variable's name. */
const SMALL_MODELS = {
  MODEL: async () => (OWN_MODEL ? userPath(OWN_MODEL) : ensureSmolLm()),
  VISION: async () => JSON.stringify(await ensureSmolVlm()),
  EMBEDDERS: async () => JSON.stringify(await ensureMiniLms())
}

/** @param {string[]} [wanted] Keys of SMALL_MODELS. By default, all of them. */
async function smallModels(wanted) {
  /** @type {Record<string, string>} */
  const variables = {}
  for (const [name, ensure] of Object.entries(SMALL_MODELS)) {
    if (wanted && !wanted.includes(name)) continue
    variables[`THINKCAP_TEST_${name}`] = await modelOrNothing(ensure)
  }
  return variables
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

module.exports = { reasonerOrNothing, smallModels }
