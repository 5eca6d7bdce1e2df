const { spawnSync } = require('node:child_process')
const { executableOf } = require('../../scripts/lib/suites')
const { programOf, report } = require('./watch')

const ROUNDS = 100 // Of three workers.

/** @param {string} folder */
module.exports = function workers(folder) {
  const args = [
    programOf('lifetime'),
    `${folder}/llama.gguf`,
    'workers that are ended at any moment',
    `${ROUNDS}`
  ]
  for (const runtime of /** @type {const} */ (['node', 'bare'])) {
    const { stdout, stderr, status, signal } = spawnSync(executableOf(runtime), args)
    const output = `${stdout}${stderr}`.trim()
    const line = `${3 * ROUNDS} workers ended on ${runtime}: ${output}, with ${signal ?? status}`
    report(output === 'done' && status === 0, line)
  }
}
