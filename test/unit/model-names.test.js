const test = require('brittle')
const { chooseFiles } = require('../../dist/lib/hub/choice')
const { parseName } = require('../../dist/lib/options/hub-name')
const { Llm, fails } = require('../helpers')

const SHARDS = ['Q6_K/m-Q6_K-00001-of-00002.gguf', 'Q6_K/m-Q6_K-00002-of-00002.gguf']
const FILES = [
  ...['m-BF16', 'm-F16', 'm-IQ4_NL', 'm.Q4_K_M', 'm-Q4_K_S', 'm-Q8_0', 'mmproj-m-Q8_0'].map(
    (name) => `${name}.gguf`
  ),
  ...SHARDS,
  'README.md'
]
const choose = (choice, files = FILES) => chooseFiles(parseName(`hf:o/r${choice}`), files)

test('a name picks a quantization or a file, as people write them', (t) => {
  for (const [choice, files] of Object.entries({
    ':Q8_0': ['m-Q8_0.gguf'],
    ': q8_0 ': ['m-Q8_0.gguf'],
    ':F16': ['m-F16.gguf'],
    '': ['m.Q4_K_M.gguf'],
    ':M-bf16.GGUF': ['m-BF16.gguf'],
    '/mmproj-m-Q8_0.gguf': ['mmproj-m-Q8_0.gguf'],
    '@v2:Q6_K': SHARDS,
    ':m-Q6_K-00002-of-00002.gguf': SHARDS
  })) {
    t.alike(choose(choice), files, choice)
  }
  t.alike(choose('', ['only.gguf', 'mmproj.gguf']), ['only.gguf'])
  t.alike(parseName(' HF://o/r@v2:x'), { repo: 'o/r', revision: 'v2', choice: 'x' })
})

test('a name picks the model from among the files that are published with it', (t) => {
  for (const [choice, wanted, ...others] of [
    ['', 'gpt-oss-20b-MXFP4', 'eagle3-gpt-oss-20b-Q8_0', 'eagle3-gpt-oss-20b-BF16'],
    [':Q8_0', 'm-Q8_0', 'mtp-m-Q8_0', 'm-mtp-Q8_0', 'dflash-m-Q8_0', 'dspark-m-Q8_0'],
    ['', 'm-Q4_K_M-imat', 'm-Q5_K_M-imat', 'm-imatrix'],
    [':Q8_0', 'm-q8_0', 'm-q8_0-00001-of-00002', 'm-q8_0-00002-of-00002'],
    [':Q4_K_M', 'm-Q4_K_M', 'm-UD-Q4_K_M'],
    ['', 'm-UD-Q8_K_XL', 'm-MTP-BF16', 'mmproj-BF16'],
    [':Q4_0', 'gemma-4-E2B_q4_0-it', 'gemma-4-E2B-it-mmproj'],
    [':Q4_XS', 'm-Q4_XS', 'm-IQ4_XS'],
    [':mtp-m-Q8_0.gguf', 'mtp-m-Q8_0', 'm-Q8_0']
  ]) {
    const files = [...others, wanted].map((name) => `${name}.gguf`)
    t.alike(choose(choice, files), [`${wanted}.gguf`], wanted)
  }
})

test('a name that fits nothing, or several models, gets a list of what there is', (t) => {
  t.ok(/no model for 'Q4_K'.*m\.Q4_K_M\.gguf/.test(choose(':Q4_K').message))
  t.ok(/several.*a-Q8_0.gguf, b-Q8/.test(choose(':Q8_0', ['a-Q8_0.gguf', 'b-Q8_0.gguf']).message))
  t.ok(/safetensors, not as GGUF.*r-GGUF/.test(choose('', ['model.safetensors']).message))
  t.ok(/has GGUF files/.test(choose('', ['README.md']).message))
  t.ok(/lacks the shard.*00002-of/.test(choose(':Q6_K', SHARDS.slice(0, 1)).message))
})

test('a malformed name or hub option is refused at once', async (t) => {
  for (const model of ['hf:', 'hf:repo', 'hf:../x', 'hf:o/r@../x', 'hf:o/r:']) {
    await fails(t, () => new Llm({ files: { model } }), 'INVALID_ARGUMENT', /hf:owner\/repo/)
  }
  const options = { files: { model: 'hf:o/r' }, hub: { endpoint: 'example.org' } }
  await fails(t, () => new Llm(options), 'INVALID_ARGUMENT', /a URL/)
})
