// A tiny random model of each architecture, from llama.cpp's test-llama-archs, with our tokenizer.
const fs = require('node:fs')
const path = require('node:path')
const { gguf } = require('@huggingface/gguf')
const { toolPath } = require('../../bench/lib/upstream')
const { capture } = require('../../scripts/lib/shell')
const { writeGguf } = require('../../scripts/models/gguf')
const { vocabulary } = require('../fixtures/vocabulary')

const VOCABULARY = 288
const TYPES = { 2: 'u16', 5: 'i32', 6: 'f32', 7: 'bool', 8: 'string', 10: 'u64' }

function saveModels(folder) {
  const libraries = path.dirname(toolPath('llama-bench'))
  const source = path.join(libraries, '../../src')
  const code = fs.readFileSync(path.join(source, 'tests/test-llama-archs.cpp'), 'utf8')
  const program = path.join(libraries, 'save-architectures')
  fs.writeFileSync(`${program}.cpp`, code.replace('n_vocab = 128', `n_vocab = ${VOCABULARY}`))
  const includes = ['tests', 'common', 'include', 'ggml/include', 'vendor'].map(
    (each) => `-I${source}/${each}`
  )
  const links = [
    `-L${libraries}`,
    `-Wl,-rpath,${libraries}`,
    '-lllama-common',
    '-lllama',
    '-lggml',
    '-lggml-base'
  ]
  capture('c++', ['-std=c++17', '-O1', '-o', program, `${program}.cpp`, ...includes, ...links])
  fs.mkdirSync(`${folder}.partial`, { recursive: true })
  capture(program, ['--seed', '1', '--out', `${folder}.partial`])
  fs.renameSync(`${folder}.partial`, folder)
}

// Their paths. They are kept beside the build of llama-bench.
function savedModels() {
  const folder = path.join(path.dirname(toolPath('llama-bench')), '../architectures')
  if (!fs.existsSync(folder)) saveModels(folder)
  return fs.readdirSync(folder).map((name) => path.join(folder, name))
}

// Writes one of them to `target`, with our tokenizer, and with norms that keep its logits apart.
async function makeUsable(file, target) {
  const { typedMetadata, tensorInfos, tensorDataOffset } = await gguf(file, {
    allowLocalFile: true,
    typedMetadata: true
  })
  const metadata = {}
  for (const [key, { type, subType = type, value }] of Object.entries(typedMetadata)) {
    if (key.includes('.') && !key.startsWith('tokenizer.'))
      metadata[key] = [TYPES[subType] ?? 'u32', value]
  }
  const size = typedMetadata['tokenizer.ggml.tokens'].value.length
  const fillers = Array.from({ length: size - vocabulary().size }, (_, index) => `w${index}`)
  const content = fs.readFileSync(file)
  const tensors = tensorInfos.map(({ name, shape: lengths, dtype, offset }) => {
    const shape = lengths.map(Number)
    const [start, count] = [Number(tensorDataOffset + offset), shape.reduce((a, b) => a * b)]
    const data = () =>
      dtype === 0 && name.endsWith('norm.weight')
        ? Buffer.from(new Float32Array(count).fill(name.includes('q_norm') ? 0.1 : 1).buffer)
        : content.subarray(start, start + count * (dtype === 1 ? 2 : 4))
    return { name, shape, type: { 0: 'f32', 1: 'f16', 26: 'i32' }[dtype], data }
  })
  writeGguf(target, { ...metadata, ...vocabulary(fillers).metadata }, tensors)
  return target
}

module.exports = { makeUsable, savedModels }
