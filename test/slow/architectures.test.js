// Every architecture of llama.cpp, with our kernels and with ggml's.
const test = require('brittle')
const path = require('node:path')
const { ROOT } = require('../helpers')
const { makeUsable, savedModels } = require('../helpers/all-architectures')
const { exec } = require('../helpers/processes')

const PROGRAM = [process.execPath, path.join(ROOT, 'test/fixtures/programs/two-turns.js')]

// They write no text token by token, and must be refused.
const NO_CHAT_MODELS = /^(dream|llada|llada-moe|rnd1|t5|t5encoder)-(dense|moe)$/

for (const file of savedModels()) {
  const name = path.basename(file, '.gguf')
  test(`${name} keeps a budget, and goes on from a saved chat`, { timeout: 120_000 }, async (t) => {
    const folder = await t.tmp()
    const [ours, theirs] = await Promise.all(
      ['on', 'off'].map(async (mode) => {
        const model = await makeUsable(file, path.join(folder, `${mode}.gguf`))
        const { stdout, stderr } = await exec([...PROGRAM, model], {
          env: { THINKCAP_KERNELS: mode }
        })
        return stdout ? JSON.parse(stdout) : { message: stderr }
      })
    )
    if (NO_CHAT_MODELS.test(name)) return t.is(ours.reason, 'unsupported')
    if (!Array.isArray(ours) || !Array.isArray(theirs))
      return t.fail(ours.message ?? theirs.message)
    // A cap may run over to finish a character.
    t.ok(ours.every(({ reasoningTokens, logprobs }) => reasoningTokens <= 9 && logprobs.length > 0))
    t.ok(ours[1].cachedPromptTokens > 0, 'the saved state is used')
    const [found, expected] = [ours, theirs].map(([first]) => first.logprobs[0])
    t.ok(Math.abs(found.logprob - expected.logprob) < 0.02, `${found.logprob} ${expected.logprob}`)
  })
}
