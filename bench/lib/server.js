const { spawn } = require('node:child_process')
const { once } = require('node:events')
const path = require('node:path')
const { ROOT } = require('../../scripts/lib/shell')
const { tied } = require('./children')
const { clientOf } = require('./upstream')

/**
 * `thinkcap serve` in a process of its own, as llama-server has.
 * @param {string[]} flags
 */
async function ourServer(flags) {
  const args = [
    path.join(ROOT, 'dist/lib/cli/main.js'),
    'serve',
    '-q',
    '--port',
    '0',
    '--set',
    'device=cpu',
    ...flags
  ]
  const child = tied(spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] }))
  const [line] = await once(child.stdout, 'data')
  return { ...clientOf(String(line).trim()), stop: () => child.kill() }
}

module.exports = { ourServer }
