// Folders in the shape of the NDK and of Xcode, with Debian's compilers inside. What they build
// runs on no phone, but it goes through all of our steps.
const fs = require('node:fs')
const path = require('node:path')
const { ROOT } = require('../helpers')

// The folder stays the same, as another toolchain file would start the build afresh.
const HOME = path.join(ROOT, 'build', 'stand-ins')

function write(name, text) {
  const file = path.join(HOME, name)
  fs.mkdirSync(path.dirname(file), { recursive: true })
  if (!fs.existsSync(file) || fs.readFileSync(file, 'utf8') !== text)
    fs.writeFileSync(file, text, { mode: 0o755 })
  return file
}

function link(name, target) {
  const file = path.join(HOME, name)
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.rmSync(file, { force: true })
  fs.symlinkSync(target, file)
}

// As in the real file, version 1 turns CMake's own support for Android off, and nothing is looked
// for outside the NDK.
const TOOLCHAIN = `
set(CMAKE_SYSTEM_NAME Android)
set(CMAKE_SYSTEM_VERSION 1)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(ANDROID TRUE)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_FIND_ROOT_PATH "\${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_\${kind} ONLY)
endforeach()
`

// Returns the folder for ANDROID_NDK_HOME. glibc and libstdc++ stand for the phone's libraries.
function standInNdk() {
  const llvm = 'ndk/toolchains/llvm/prebuilt/linux-x86_64'
  write('ndk/build/cmake/android.toolchain.cmake', TOOLCHAIN)
  for (const tool of ['llvm-nm', 'llvm-readelf']) link(`${llvm}/bin/${tool}`, `/usr/bin/${tool}-19`)
  link(`${llvm}/python3/bin/python3`, '/usr/bin/python3')
  link(`${llvm}/sysroot/usr/lib/aarch64-linux-android/29`, '/usr/aarch64-linux-gnu/lib')
  return path.join(HOME, 'ndk')
}

// Returns a folder for the PATH, with an `xcrun` that knows only `nm`.
function standInXcode() {
  return path.dirname(write('xcode/xcrun', '#!/bin/sh\nshift\nexec llvm-nm-19 "$@"\n'))
}

// Returns NODE_OPTIONS under which cmake-js passes what it passes on Apple silicon.
function asOnAppleSilicon() {
  const code = `if (/cmake-js/.test(process.argv[1]))
    Object.assign(require('node:os'), { platform: () => 'darwin', arch: () => 'arm64' })`
  return `--require ${JSON.stringify(write('apple-silicon.js', code))}`
}

module.exports = { asOnAppleSilicon, standInNdk, standInXcode }
