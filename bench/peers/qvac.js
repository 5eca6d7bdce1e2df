// In place of the 250 tokens that SmolLM3's template would add.
const SYSTEM = [{ role: 'system', content: 'Be helpful.' }]

require('./serve')(async (file, threads, context) => {
  // @ts-expect-error It is installed where this file is copied to.
  const Llm = require('@qvac/llm-llamacpp')
  const config = { device: 'cpu', threads: `${threads}`, ctx_size: `${context}` }
  const model = new Llm({ files: { model: [file] }, config, opts: { stats: true } })
  await model.load()
  return async (content, predict, onText) => {
    const response = await model.run([...SYSTEM, { role: 'user', content }], {
      generationParams: { predict }
    })
    await response.onUpdate(onText).await()
    return { read: response.stats.promptTokens, written: response.stats.generatedTokens }
  }
})
