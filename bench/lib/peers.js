// Starts this package and its peers, each in a process of its own. Peers install into the cache.
const { spawn } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { createInterface } = require('node:readline')
const { HOST } = require('../../scripts/lib/build')
const { cacheFolder } = require('../../scripts/lib/folders')
const { SetupError, run, step } = require('../../scripts/lib/shell')
const { executableOf } = require('../../scripts/lib/suites')
const { tied } = require('./children')

const PROGRAMS = path.join(__dirname, '..', 'peers')
const BINARIES = HOST === 'darwin-arm64' ? 'mac-arm64-metal' : HOST.replace(/^win32/, 'win')
const PACKAGES = {
  'node-llama-cpp': '3.22.3',
  [`@node-llama-cpp/${BINARIES}`]: '3.22.3',
  '@qvac/llm-llamacpp': '0.53.0'
}

function installPeers() {
  const folder = path.join(cacheFolder(), 'peers')
  fs.cpSync(PROGRAMS, folder, { recursive: true })
  fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ dependencies: PACKAGES }))
  step('Installing the peers')
  const flags = ['--ignore-scripts', '--omit=optional', '--no-audit', '--no-fund']
  run('npm', ['install', '--prefix', folder, ...flags], { cwd: folder })
  return folder
}

/** @returns {Record<string, string[]>} A command for each. */
function contenders() {
  const peers = installPeers()
  const [node, bare] = [executableOf('node'), executableOf('bare')]
  return {
    'thinkcap on Node': [node, path.join(PROGRAMS, 'thinkcap.js')],
    'node-llama-cpp': [node, path.join(peers, 'node-llama-cpp.js')],
    'thinkcap on Bare': [bare, path.join(PROGRAMS, 'thinkcap.js')],
    '@qvac/llm-llamacpp': [bare, path.join(peers, 'qvac.js')]
  }
}

/**
 * Resolves when the model is loaded.
 * @param {string[]} command
 * @param {{ file: string, threads: number, context: number }} settings
 */
async function start([program = '', ...args], settings) {
  const child = tied(spawn(program, args, { stdio: ['ignore', 'pipe', 'ignore', 'pipe'] }))
  const [, replies, , requests] = Object(child.stdio)
  const lines = createInterface(replies)[Symbol.asyncIterator]()
  /** @param {object} request */
  const ask = async (request) => {
    requests.write(`${JSON.stringify(request)}\n`)
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (line.value.startsWith('@{')) return JSON.parse(line.value.slice(1))
    }
    throw new SetupError(`${args[0]} ended early.`)
  }
  const { loadTime } = await ask(settings)
  return {
    loadTime: Number(loadTime),
    /** @type {(prompt: string, tokens: number) => Promise<{ prefill: number, generation: number }>} */
    generate: (prompt, tokens) => ask({ prompt, tokens }),
    peakMemory: () => peakMemoryOf(Number(child.pid)),
    stop: () => child.kill('SIGKILL')
  }
}

/**
 * In MB. No number on other systems than Linux, or once the process has ended.
 * @param {number} pid
 */
function peakMemoryOf(pid) {
  try {
    const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8')
    return (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1024) / 1e6
  } catch {
    return Number.NaN
  }
}

module.exports = { contenders, installPeers, peakMemoryOf, start }
