// npm run bench:arm: which kernel takes each type of weights on ARM, and estimates of its speed.
// Nothing is timed: qemu traces the instructions, and llvm-mca runs them through a model of a core.
const { execFileSync } = require('node:child_process')
const path = require('node:path')
const { PROCESSORS, compileForArm, qemuFor } = require('../scripts/lib/arm-suite')
const { SetupError, capture, main } = require('../scripts/lib/shell')
const { has } = require('../scripts/lib/tools')
const { row } = require('./lib/figures')
const { assemblyOf, traceProducts } = require('./lib/trace')

const TYPES = ['q4_0', 'q8_0', 'q4_K', 'q5_K', 'q6_K', 'iq4_xs']
const TOKENS = [1, 3, 32]

// The difference of two sizes leaves out what does not grow with the rows, as real matrices do.
const ROWS = [8, 24]

/** llvm-mca's models. Those that it calls A76, X1 and Apple are really of older cores. */
const CORES = { dotprod: ['cortex-a55', 'neoverse-n1'], i8mm: ['neoverse-v2'] }

/**
 * @param {string} assembly
 * @param {string} core
 */
function cyclesOf(assembly, core) {
  const flags = ['-mtriple=aarch64', `-mcpu=${core}`, '-iterations=1', '-all-views=false']
  const report = execFileSync(
    'llvm-mca-19',
    [...flags, '-summary-view', '-skip-unsupported-instructions=any'],
    {
      input: assembly,
      encoding: 'utf8',
      stdio: ['pipe', 'pipe', 'ignore']
    }
  )
  return Number(/Total Cycles:\s*(\d+)/.exec(report)?.[1])
}

/**
 * For each type and number of tokens: the instructions, and then the cycles on each core.
 * @param {string[]} command
 * @param {string[]} cores
 * @param {'on' | 'off'} kernels
 */
async function costsOf(command, cores, kernels) {
  const cases = TYPES.flatMap((type) =>
    TOKENS.flatMap((tokens) => ROWS.map((rows) => `${type},${rows},${tokens}`))
  )
  const side = kernels === 'on' ? 'ours' : 'default'
  const traces = await traceProducts([...command, side, ...cases], { THINKCAP_KERNELS: kernels })
  if (traces.length !== cases.length) throw new Error("qemu's log lacks some of the products.")
  const costs = traces.map((trace) => {
    const assembly = assemblyOf(trace)
    return [trace.length, ...cores.map((core) => cyclesOf(assembly, core))]
  })
  return costs.flatMap((larger, index) =>
    index % 2 === 0 ? [] : [larger.map((cost, i) => cost - Number(costs[index - 1]?.[i]))]
  )
}

main(async () => {
  if (!has('llvm-mca-19')) throw new SetupError('This needs: sudo apt install llvm-19')
  const product = path.join(compileForArm(['all', 'product']), 'product')

  row('Processor', ...TYPES)
  row(...Array(1 + TYPES.length).fill('---'))
  for (const feature of Object.keys(PROCESSORS)) {
    const [qemu = '', ...flags] = qemuFor(feature)
    const cases = TYPES.map((type) => `${type},64,1`)
    row(
      feature,
      ...capture(qemu, [...flags, product, 'default', ...cases])
        .trim()
        .split('\n')
    )
  }

  for (const [feature, cores] of Object.entries(CORES)) {
    console.log(
      `\nWith ${feature}: ggml's cost divided by ours, in instructions / ${cores.join(' / ')}\n`
    )
    const command = [...qemuFor(feature), product]
    const [ours, theirs] = await Promise.all([
      costsOf(command, cores, 'on'),
      costsOf(command, cores, 'off')
    ])
    const cells = ours.map((costs, index) =>
      costs.map((cost, i) => (Number(theirs[index]?.[i]) / cost).toFixed(2)).join(' / ')
    )
    row('Tokens', ...TOKENS.map(String))
    row(...Array(1 + TOKENS.length).fill('---'))
    for (const type of TYPES) row(type, ...cells.splice(0, TOKENS.length))
  }
})
