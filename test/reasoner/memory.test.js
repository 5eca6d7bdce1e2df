const test = require('brittle')
const fs = require('fs')
const { ask, env, isBare, load } = require('../helpers')

const file = env('THINKCAP_TEST_REASONER')
const skip = !file || isBare || process.platform !== 'linux'

/** How many bytes of the file's mappings are resident. */
function residentBytes() {
  const mappings = fs.readFileSync('/proc/self/smaps', 'utf8').split(/^(?=[\da-f]+-)/m)
  return mappings
    .filter((mapping) => mapping.includes(fs.realpathSync(file)))
    .reduce((sum, mapping) => sum + 1024 * Number(/^Rss: +(\d+)/m.exec(mapping)[1]), 0)
}

test('repacked weights leave the mapped file', { skip, timeout: 300_000 }, async (t) => {
  const model = await load(t, file, {
    load_mode: 'mmap',
    chat_template: '{{ messages[-1].content }}'
  })
  await ask(model, 'Once', { predict: 4 })
  // Norms and embeddings are still read there.
  const share = residentBytes() / fs.statSync(file).size
  t.ok(share > 0 && share < 0.25, `${share}`)
})
