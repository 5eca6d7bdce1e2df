// Vulkan and OpenCL on drivers that run on the CPU: Mesa's lavapipe, and Intel's CPU runtime.
const path = require('node:path')
const { cacheFolder } = require('./folders')
const { condaPrefix } = require('./conda')
const { ROOT, capture } = require('./shell')
const { runBrittle } = require('./suites')
const { ensureDebianPackages } = require('./tools')

const VULKAN_PACKAGES = ['mesa-vulkan-drivers', 'libvulkan1']
const LAVAPIPE = '/usr/share/vulkan/icd.d/lvp_icd.x86_64.json'

/** @param {string} api */
function layerFor(api) {
  const layer = path.join(ROOT, 'build', `${api}-layer.so`)
  capture('cc', ['-shared', '-fPIC', '-Wall', '-Werror', '-o', layer, `test/gpu/${api}-layer.c`])
  return layer
}

function openClEnvironment() {
  const runtime = condaPrefix('opencl-runtime', ['intel-opencl-rt'])
  return {
    OCL_ICD_VENDORS: path.join(runtime, 'etc', 'OpenCL', 'vendors'),
    OPENCL_LAYERS: layerFor('opencl'),
    LD_PRELOAD: path.join(runtime, 'lib', 'libstdc++.so.6'), // It needs a newer one than Debian's.
    THINKCAP_TEST_BACKEND: 'opencl',
    THINKCAP_TEST_DEVICES: '1',
    THINKCAP_TEST_KERNELS: path.join(cacheFolder(), 'opencl-kernels')
  }
}

/**
 * ggml passes over a CPU's Vulkan driver unless it is named. Naming it twice gives two devices.
 * @param {number} count
 */
function vulkanEnvironment(count) {
  return {
    VK_ICD_FILENAMES: LAVAPIPE,
    GGML_VK_VISIBLE_DEVICES: Array(count).fill(0).join(),
    THINKCAP_TEST_BACKEND: 'vulkan',
    THINKCAP_TEST_DEVICES: String(count)
  }
}

/** @param {string} staged The package with portable binaries. */
async function runGpuSuites(staged) {
  ensureDebianPackages([...VULKAN_PACKAGES, 'ocl-icd-opencl-dev'])
  const env = { ...process.env, THINKCAP_TEST_PACKAGE: staged }
  const layer = { LD_PRELOAD: layerFor('vulkan') }
  await runBrittle('node', ['gpu'], { ...env, ...layer, ...vulkanEnvironment(1) })
  await runBrittle('bare', ['gpu/backend'], { ...env, ...vulkanEnvironment(2) })
  await runBrittle('node', ['gpu'], { ...env, ...openClEnvironment() })
}

module.exports = { VULKAN_PACKAGES, runGpuSuites, vulkanEnvironment }
