// Programs in processes of their own, for the suites that run on Node alone.
const { spawn } = require('node:child_process')
const { executableOf } = require('../../scripts/lib/suites')

const RUNTIMES = { node: process.execPath, bare: executableOf('bare') }

// No token, hub or proxy of the developer's reaches the program.
const ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^HF_|^HUGGING|proxy$|^NO_COLOR/i.test(name))
)

// The promise has the `child`. With `input: null`, standard input stays open.
function exec([program, ...args], { env, input = '', cwd, timeout } = {}) {
  const child = spawn(program, args, { cwd, timeout, env: { ...ENV, ...env } })
  const output = { stdout: '', stderr: '' }
  for (const name of Object.keys(output)) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text
    })
  }
  child.stdin.on('error', () => {})
  if (input !== null) child.stdin.end(input)
  const ended = new Promise((resolve) => child.on('close', (code) => resolve({ ...output, code })))
  return Object.assign(ended, { child, output })
}

async function until(isSo) {
  while (!isSo()) await new Promise((resolve) => setTimeout(resolve, 10))
}

module.exports = { RUNTIMES, exec, until }
