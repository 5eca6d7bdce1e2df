const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const path = require('node:path')
const { generate, load } = require('../lib/models')
const { programOf, report } = require('./watch')

const KILLS = 200

/** @param {string} folder */
module.exports = async function kills(folder) {
  const [file, cacheKey] = [`${folder}/llama.gguf`, `${folder}/killed/chat`]
  const model = await load(file, { n_discarded: 256 })
  let [opened, torn] = [0, 0]
  for (let round = 0; round < KILLS; round++) {
    const child = spawn(process.execPath, [programOf('save-forever'), file, cacheKey, `${round}`])
    let output = ''
    child.stdout.on('data', (data) => {
      if (output === '') setTimeout(() => child.kill('SIGKILL'), 30 * Math.random())
      output += data
    })
    await once(child, 'close')
    // Counted first, as opening the conversation removes an unfinished write.
    torn += fs.readdirSync(path.dirname(cacheKey)).length - 1
    const hasLastSave = fs.readFileSync(cacheKey).includes(`"${output.trim().split('\n').at(-1)}"`)
    const { stats } = await generate(model, 'More', { predict: 1 }, { cacheKey })
    await model.forget(cacheKey)
    if (hasLastSave && stats.cachedPromptTokens > 0) opened++
    fs.rmSync(path.dirname(cacheKey), { recursive: true })
  }
  await model.unload()
  report(
    opened === KILLS && torn > 0,
    `${KILLS} kills, ${torn} in mid-write: the last save opened ${opened} times`
  )
}
