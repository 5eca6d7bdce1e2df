// A model that was trained to reason. `npm test` gets SmolLM3-3B with `--reasoner`, or Granite 3.3 2B
// with `--granite`, and sets the variable.
const fs = require('fs')
const { env, load } = require('./index')

const REASONER = env('THINKCAP_TEST_REASONER')

// In a GGUF header, the key is followed by a type of 4 bytes, a length of 8, and the text.
function ownTemplate() {
  const header = Buffer.alloc(16_000_000)
  const descriptor = fs.openSync(REASONER, 'r')
  fs.readSync(descriptor, header, 0, header.length, 0)
  fs.closeSync(descriptor)
  const key = 'tokenizer.chat_template'
  const start = header.indexOf(key) + key.length + 12
  return header.toString('utf8', start, start + header.readUInt32LE(start - 8))
}

// Its template writes today's date into the prompt, so a seed would give another reply each day.
function loadReasoner(t, config) {
  const chat_template = ownTemplate().replace(/strftime_now\(.*?\)/, '"31 December 2026"')
  return load(t, REASONER, { chat_template, ...config })
}

module.exports = { REASONER, loadReasoner }
