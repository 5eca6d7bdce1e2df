const texts = require('../fixtures/languages.json')
const reference = require('../fixtures/tokens-reference.json')

// The names of the texts whose tokens are not those of the model's own tokenizer.
async function differingTexts(model, name) {
  const differing = []
  for (const [language, text] of Object.entries(texts)) {
    const tokens = await model.tokenize(text)
    if (tokens.join(' ') !== reference[name][language]) differing.push(language)
  }
  return differing
}

module.exports = { differingTexts }
