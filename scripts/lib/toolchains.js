// The compilers for portable builds, as CMake settings. Each is installed when first needed.
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const path = require('node:path')
const { ensureArchive } = require('./archives')
const { MICROMAMBA, condaPrefix } = require('./conda')
const { missingNdk, ndk } = require('./ndk')
const { presetSettings } = require('./presets')
const { ROOT, capture } = require('./shell')
const { ensureDebianPackages, has } = require('./tools')

const LLVM = ['clang-19', 'lld-19', 'llvm-19']

/** Vulkan's shader compiler and headers. */
function vulkanSettings() {
  // With a later glslang, spirv-tools fails to optimize one of llama.cpp's shaders.
  const compiler = ['shaderc=2026.2', 'glslang=16.3', 'spirv-tools=2026.2']
  const prefix = condaPrefix('vulkan-sdk', [...compiler, 'libvulkan-headers', 'spirv-headers'])
  const isCached = process.platform === 'linux' // The script needs GNU's tools.
  const glslc = path.join(prefix, 'bin', isCached ? 'cached-glslc' : 'glslc')
  const script = fs.readFileSync(path.join(ROOT, 'scripts', 'cached-glslc.sh'))
  if (isCached) fs.writeFileSync(glslc, script, { mode: 0o755 })
  return {
    Vulkan_GLSLC_EXECUTABLE: glslc,
    Vulkan_INCLUDE_DIR: path.join(prefix, 'include'),
    'SPIRV-Headers_DIR': path.join(prefix, 'share', 'cmake', 'SPIRV-Headers')
  }
}

/** GCC 14 over the headers and libraries of glibc 2.28, so that the binaries need no later one. */
function oldGlibcPrefix() {
  const loaders = ['libvulkan-loader', 'ocl-icd', 'opencl-headers']
  return condaPrefix('glibc-2.28', ['gxx_impl_linux-64=14', 'sysroot_linux-64=2.28', ...loaders])
}

function oldGlibcSettings() {
  const prefix = oldGlibcPrefix()
  const tools = path.join(prefix, 'bin', 'x86_64-conda-linux-gnu')
  // This GCC would put its own folder into each binary's RPATH.
  const specs = capture(`${tools}-gcc`, ['-print-file-name=specs'])
  fs.writeFileSync(specs, fs.readFileSync(specs, 'utf8').replace(/%\{!static:-rpath [^}]*\}/, ''))
  // libgcc stays shared, as exceptions pass between our libraries and need a single unwinder.
  const linkerFlags = '-static-libstdc++ -Wl,--exclude-libs,libstdc++.a'
  return {
    CMAKE_C_COMPILER: `${tools}-gcc`,
    CMAKE_CXX_COMPILER: `${tools}-g++`,
    CMAKE_SHARED_LINKER_FLAGS: linkerFlags,
    CMAKE_MODULE_LINKER_FLAGS: linkerFlags,
    Vulkan_LIBRARY: path.join(prefix, 'lib', 'libvulkan.so'),
    OpenCL_LIBRARY: path.join(prefix, 'lib', 'libOpenCL.so'),
    OpenCL_INCLUDE_DIR: path.join(prefix, 'include')
  }
}

function androidSettings() {
  return {
    CMAKE_TOOLCHAIN_FILE: ndk().toolchainFile,
    Python3_EXECUTABLE: ndk().python, // llama.cpp turns its OpenCL kernels into headers with it.
    OpenCL_INCLUDE_DIR: ensureArchive('opencl-headers')
  }
}

/** @param {string} target */
function missingXcode(target) {
  const sdk = String(presetSettings(target).CMAKE_OSX_SYSROOT)
  if (spawnSync('xcrun', ['--sdk', sdk, '--show-sdk-path']).status === 0) return []
  const advice =
    'on a Mac, install Xcode and run `sudo xcode-select --switch /Applications/Xcode.app`'
  return [`Xcode, with its ${sdk} SDK: ${advice}`]
}

/**
 * The tools for a phone that we cannot fetch and that are missing, each with how to get it.
 * @param {string} target
 * @param {boolean} hasVulkan
 */
function missingToolsFor(target, hasVulkan) {
  const lacksMicromamba = hasVulkan && !has('micromamba')
  return [
    ...(target.startsWith('android-') ? missingNdk() : []),
    ...(target.startsWith('ios-') ? missingXcode(target) : []),
    ...(lacksMicromamba ? [`micromamba, to fetch Vulkan's tools: ${MICROMAMBA}`] : [])
  ]
}

/**
 * @param {string} target
 * @param {Record<string, string>} settings The build's other settings.
 * @returns {Record<string, string>}
 */
function toolchainSettings(target, settings) {
  if (target === 'win32-x64') ensureDebianPackages(['g++-mingw-w64-x86-64-posix', ...LLVM])
  if (target === 'linux-arm64') ensureDebianPackages(['g++-aarch64-linux-gnu'])
  return {
    ...(target === 'linux-x64' && oldGlibcSettings()),
    ...(target.startsWith('android-') && androidSettings()),
    ...(settings.GGML_VULKAN === 'ON' && vulkanSettings())
  }
}

module.exports = { LLVM, missingToolsFor, oldGlibcPrefix, toolchainSettings }
