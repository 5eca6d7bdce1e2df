const test = require('brittle')
const { perplexities } = require('../../bench/lib/perplexity')
const { needsModels } = require('../helpers')

const file = process.env.THINKCAP_TEST_MODEL
const options = { ...needsModels('MODEL'), timeout: 600_000 }

test("the real model's perplexity is within 0.5% of that with ggml's kernels", options, (t) => {
  const [ours, theirs] = perplexities(file, 'f16', 8)
  t.ok(theirs > 1 && Math.abs(ours / theirs - 1) < 0.005, `${ours} beside ${theirs}`)
})
