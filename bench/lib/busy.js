// Other programs that want the cores.
const { spawn } = require('node:child_process')
const { once } = require('node:events')
const { tied } = require('./children')

const LOOP = 'for (;;);'

/** Busy for 8 ms in each 16, as an app that draws its screen is. */
const BURSTS = `
  const never = new Int32Array(new SharedArrayBuffer(4))
  for (;;) {
    for (const end = performance.now() + 8; performance.now() < end; );
    Atomics.wait(never, 0, 0, 8)
  }`

/** @type {Record<string, string[]>} Each load's programs. */
const LOADS = {
  quiet: [],
  '1 busy loop': [LOOP],
  '2 busy loops': [LOOP, LOOP],
  '4 busy loops': [LOOP, LOOP, LOOP, LOOP],
  bursts: [BURSTS]
}

/**
 * @template Value
 * @param {string[]} programs
 * @param {() => Promise<Value>} action
 */
async function beside(programs, action) {
  const children = programs.map((code) =>
    tied(spawn(process.execPath, ['-e', `fs.writeSync(1, '.'); ${code}`]))
  )
  await Promise.all(children.map(({ stdout }) => once(stdout, 'data')))
  try {
    return await action()
  } finally {
    for (const child of children) child.kill('SIGKILL')
  }
}

module.exports = { LOADS, beside }
