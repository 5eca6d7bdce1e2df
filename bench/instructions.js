// An estimate for ARM: the instructions that a prompt and a token take under qemu, with our kernels
// and with ggml's best for the same processor.
const path = require('node:path')
const { qemuFor } = require('../scripts/lib/arm-suite')
const { compile } = require('../scripts/lib/build')
const { presetSettings } = require('../scripts/lib/presets')
const { ROOT, capture } = require('../scripts/lib/shell')
const { toolchainSettings } = require('../scripts/lib/toolchains')
const { ensureDebianPackages } = require('../scripts/lib/tools')
const { compare, table } = require('./lib/figures')
const { ensureTyped } = require('./lib/shapes')

/** @type {import('./lib/random-tensor').TensorType[]} */
const TYPES = [
  'q4_K',
  'q5_K',
  'q6_K',
  'q4_0',
  'q8_0',
  'iq4_nl',
  'iq4_xs',
  'mxfp4',
  'q4_1',
  'q5_0',
  'q5_1',
  'q2_K',
  'q3_K',
  'q2_0',
  'tq2_0',
  'q1_0',
  'iq3_s'
]

// Half of SmolLM3's width. The second layer's feed-forward part gets only a prompt's last token.
const SIZE = { layers: 2, width: 1024, hidden: 3072, heads: 8, kvHeads: 2, vocabulary: 1024 }
const PROMPT_TOKENS = 128

// As in the backends for Android. Those for Linux add SVE, with which ggml takes more instructions.
const FEATURES = { i8mm: 'armv8.6-a+dotprod+fp16+i8mm', dotprod: 'armv8.2-a+dotprod+fp16' }

/** @param {string} processor A key of FEATURES. */
function programFor(processor) {
  const folder = path.join(ROOT, 'build', `arm-${processor}`)
  const settings = {
    ...{ ...toolchainSettings('linux-arm64', {}), ...presetSettings('linux-arm64') },
    ...{ THINKCAP_PORTABLE: 'OFF', GGML_NATIVE: 'OFF' },
    GGML_CPU_ARM_ARCH: Object(FEATURES)[processor]
  }
  compile(folder, settings, ['marked-steps'])
  return path.join(folder, 'marked-steps')
}

module.exports = async function instructions() {
  ensureDebianPackages(['qemu-user'])
  const programs = Object.keys(FEATURES).map((name) => [name, programFor(name)])
  const plugin = path.join(ROOT, 'build', 'count-instructions.so')
  capture('cc', ['-shared', '-fPIC', '-o', plugin, 'bench/native/count-instructions.c'])
  table("Millions of instructions on ARM, beside ggml's")
  for (const [processor = '', program = ''] of programs) {
    const [qemu = '', ...options] = qemuFor(processor)
    for (const type of TYPES) {
      const args = [
        ...options,
        '-plugin',
        plugin,
        program,
        ensureTyped(type, SIZE),
        `${PROMPT_TOKENS}`
      ]
      const counts = ['on', 'off'].map((THINKCAP_KERNELS) =>
        capture(qemu, args, { env: { ...process.env, THINKCAP_KERNELS } }).split('\n')
      )
      const ofStep = (/** @type {number} */ step) =>
        counts.map((each) => [Number(each[step]) / 1e6])
      compare(
        `${processor}, ${type}, a prompt`,
        ofStep(1),
        processor === 'i8mm' ? 'under 0.9' : '1 or less'
      )
      compare(`${processor}, ${type}, a token`, ofStep(3), '1 or less')
    }
  }
}
