// The React Native example, with the programs that use it. Node only.
const fs = require('node:fs')
const path = require('node:path')
const { scriptedModel, writeModel } = require('../fixtures/models')
const { ROOT, THINKER } = require('.')
const { RUNTIMES, exec } = require('./processes')

const OUTCOME = `${JSON.stringify({
  statuses: ['Ready', 'Thinking', 'Answering'],
  answer: 'Forty-two.',
  thinks: true
})}\n`

// Copies the example into `app`, which must find thinkcap and bare-pipe, and runs it on Node.
async function recordExample(app) {
  for (const folder of ['examples/react-native', 'test/fixtures/react-native']) {
    const filter = (file) => !file.endsWith('package.json')
    fs.cpSync(path.join(ROOT, folder), app, { recursive: true, filter })
  }
  const model = writeModel(path.join(app, 'model.gguf'), scriptedModel(THINKER))
  const command = [process.execPath, 'record.js', RUNTIMES.bare, model]
  const { stdout, stderr } = await exec(command, { cwd: app })
  return stdout + stderr
}

module.exports = { OUTCOME, recordExample }
