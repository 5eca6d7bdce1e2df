// Tools from conda-forge, for which Debian's packages are too old or missing. They go in the cache.
const fs = require('node:fs')
const path = require('node:path')
const { cacheFolder } = require('./folders')
const { ROOT, SetupError, capture, step } = require('./shell')
const { has } = require('./tools')

/**
 * @param {string} name
 * @param {string[]} packages
 */
function condaPrefix(name, packages) {
  const prefix = path.join(cacheFolder(), name)
  const mark = path.join(prefix, 'thinkcap-packages')
  if (fs.existsSync(mark) && fs.readFileSync(mark, 'utf8') === packages.join()) return prefix
  if (!has('micromamba')) {
    throw new SetupError(
      `Getting ${packages.join(', ')} needs micromamba: https://mamba.readthedocs.io`
    )
  }
  step(`Installing ${packages.join(', ')}`)
  fs.rmSync(prefix, { recursive: true, force: true })
  const channel = ['--channel', 'conda-forge', '--override-channels']
  capture('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...packages])
  fs.writeFileSync(mark, packages.join())
  return prefix
}

/**
 * CMake settings for Vulkan's shader compiler and headers, unless the Vulkan SDK is installed.
 * @returns {Record<string, string>}
 */
function vulkanSettings() {
  if (process.env.VULKAN_SDK || process.platform !== 'linux') return {}
  // With a later glslang, spirv-tools fails to optimize one of llama.cpp's shaders.
  const compiler = ['shaderc=2026.2', 'glslang=16.3', 'spirv-tools=2026.2']
  const prefix = condaPrefix('vulkan-sdk', [...compiler, 'libvulkan-headers', 'spirv-headers'])
  const glslc = path.join(prefix, 'bin', 'cached-glslc')
  const script = fs.readFileSync(path.join(ROOT, 'scripts', 'cached-glslc.sh'))
  fs.writeFileSync(glslc, script, { mode: 0o755 })
  return {
    Vulkan_GLSLC_EXECUTABLE: glslc,
    Vulkan_INCLUDE_DIR: path.join(prefix, 'include'),
    'SPIRV-Headers_DIR': path.join(prefix, 'share', 'cmake', 'SPIRV-Headers')
  }
}

module.exports = { condaPrefix, vulkanSettings }
