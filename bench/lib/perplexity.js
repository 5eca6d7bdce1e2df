const fs = require('node:fs')
const path = require('node:path')
const { nativeTool } = require('../../scripts/lib/build')
const { capture } = require('../../scripts/lib/shell')
const { SOURCE } = require('../../scripts/lib/vendor')

/**
 * With our kernels and with ggml's, on llama.cpp's docs. Any change of rounding moves each token's
 * probability a little, so a short text would measure only that.
 * @param {string} file
 * @param {string} cacheType
 * @param {number} tokensPerStep
 * @param {number} [characters]
 * @param {number} [context] In tokens.
 * @returns {[number, number]}
 */
function perplexities(file, cacheType, tokensPerStep, characters = 20_000, context = 512) {
  const pages = ['CONTRIBUTING.md', 'SECURITY.md', 'docs/build.md']
  const text = pages.map((page) => fs.readFileSync(path.join(SOURCE, page), 'utf8')).join('\n')
  const tool = nativeTool('perplexity')
  const measure = (/** @type {string} */ THINKCAP_KERNELS) => {
    const options = { input: text.slice(0, characters), env: { ...process.env, THINKCAP_KERNELS } }
    return Number(capture(tool, [file, cacheType, `${tokensPerStep}`, `${context}`], options))
  }
  return [measure('on'), measure('off')]
}

module.exports = { perplexities }
