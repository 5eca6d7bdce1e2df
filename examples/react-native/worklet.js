// Runs in the Bare worklet.
const Llm = require('thinkcap')
const { serve } = require('thinkcap/worklet')

const [name, folder] = Bare.argv.slice(-2)
const model = new Llm({
  files: { model: name },
  hub: { cacheDir: `${folder}/models` },
  config: { openclCacheDir: `${folder}/gpu`, promptCacheDir: `${folder}/prompts` }
})

serve(model, globalThis.BareKit.IPC).then(() => model.unload())
