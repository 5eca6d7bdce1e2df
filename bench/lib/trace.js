// The ARM instructions that bench/native/product.cpp runs under qemu, in order.
const { execFileSync, spawn } = require('node:child_process')
const { createInterface } = require('node:readline')

/**
 * For each product, its instructions as eight hexadecimal digits. qemu logs each block of code
 * when it first translates it, and the block's address whenever it runs.
 * @param {string[]} command qemu and its arguments.
 * @param {Record<string, string>} env
 */
async function traceProducts([qemu = '', ...args], env) {
  const child = spawn(qemu, ['-d', 'in_asm,exec,nochain', ...args], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'pipe']
  })
  /** @type {Map<number, string[]>} */
  const blocks = new Map()
  /** @type {string[][]} */
  const traces = []
  /** @type {string[]} */
  let block = []
  let isInside = false
  for await (const line of createInterface(child.stderr)) {
    if (line.startsWith('IN:')) {
      block = []
    } else if (line.startsWith('0x')) {
      if (block.length === 0) blocks.set(Number.parseInt(line, 16), block)
      block.push(...(/^\w+: +(\w{8})/.exec(line)?.slice(1) ?? []))
    } else if (line.startsWith('Trace') && / product_(begins|ends)$/.test(line)) {
      if (!isInside && line.endsWith('begins')) traces.push([])
      isInside = line.endsWith('begins')
    } else if (line.startsWith('Trace') && isInside) {
      traces.at(-1)?.push(...(blocks.get(Number.parseInt(String(line.split('/')[1]), 16)) ?? []))
    }
  }
  return traces
}

/**
 * Calls and returns are left out, as llvm-mca charges each 100 cycles.
 * @param {string[]} trace
 */
function assemblyOf(trace) {
  const bytes = trace.map((word) => word.replace(/(..)(..)(..)(..)/, '0x$4 0x$3 0x$2 0x$1'))
  const text = execFileSync('llvm-mc-19', ['--disassemble', '-triple=aarch64', '-mattr=+all'], {
    input: bytes.join('\n'),
    encoding: 'utf8',
    maxBuffer: 1 << 30
  })
  return text.replace(/^\s*(bl|blr|ret)\b.*\n/gm, '')
}

module.exports = { assemblyOf, traceProducts }
