require('./serve')(async (file, threads, context) => {
  const Llm = require('../..')
  // Speculation would learn the story that every round asks for.
  const config = { device: 'cpu', threads, ctx_size: context, speculative: 'off' }
  const model = new Llm({ files: { model: file }, config })
  await model.load()
  return async (prompt, predict, onText) => {
    const response = await model.run(prompt, { generationParams: { predict } })
    const { stats } = await response.onUpdate(onText).result()
    return { read: stats.promptTokens, written: stats.generatedTokens }
  }
})
