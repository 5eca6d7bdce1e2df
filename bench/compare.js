// npm run compare: one program against @qvac/llm-llamacpp and against this package, on the real model.
const { spawn } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { createInterface } = require('node:readline')
const { build } = require('../scripts/lib/build')
const { temporaryFolder } = require('../scripts/lib/folders')
const { main } = require('../scripts/lib/shell')
const { executableOf } = require('../scripts/lib/suites')
const { ensureSmolLm } = require('../scripts/models/catalog')
const { row } = require('./lib/figures')

/**
 * Each probe has a process of its own, as it may end one.
 * @param {string[]} args
 */
async function outcomeOf(...args) {
  const child = spawn(executableOf('bare'), args, {
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 30_000,
    killSignal: 'SIGKILL'
  })
  for await (const line of createInterface(child.stdout)) {
    if (!line.startsWith('@')) continue
    child.kill('SIGKILL')
    return JSON.parse(line.slice(1))
  }
  return child.killed ? 'No answer in 30 seconds' : 'The process ended'
}

/**
 * Of a list of names, those that the other lacks.
 * @param {unknown} own
 * @param {unknown} other
 */
function cellOf(own, other) {
  const isNames = Array.isArray(own) && Array.isArray(other) && typeof own[0] === 'string'
  if (isNames) return `Only here: ${own.filter((name) => !other.includes(name)).join(', ')}`
  return JSON.stringify(own).slice(0, 160)
}

main(async () => {
  build()
  const model = process.env.THINKCAP_TEST_MODEL || (await ensureSmolLm())
  const theirs = [
    path.join(require('./lib/peers').installPeers(), 'migrant.js'),
    '@qvac/llm-llamacpp'
  ]
  const ours = [path.join(__dirname, 'peers', 'migrant.js'), 'thinkcap']
  const folder = temporaryFolder()
  row('Probe', '@qvac/llm-llamacpp', 'thinkcap')
  row('---', '---', '---')
  for (const probe of await outcomeOf(...ours)) {
    const a = await outcomeOf(...theirs, model, fs.mkdtempSync(`${folder}/`), probe)
    const b = await outcomeOf(...ours, model, fs.mkdtempSync(`${folder}/`), probe)
    row(probe, cellOf(a, b), JSON.stringify(a) === JSON.stringify(b) ? 'The same' : cellOf(b, a))
  }
})
