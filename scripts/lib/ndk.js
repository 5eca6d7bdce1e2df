// Android's NDK: where it is, and the parts of it that we use.
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')

/** React Native's own. An app has one libc++_shared.so, and a later NDK may need more of it. */
const NDK_VERSION = '27.1.12297006'

const isWindows = process.platform === 'win32'

/** Android Studio's folder for the SDK, unless the user has named another. */
function sdkFolder() {
  const usual = { darwin: 'Library/Android/sdk', win32: 'AppData/Local/Android/Sdk' }
  const fallback = path.join(os.homedir(), Object(usual)[process.platform] ?? 'Android/Sdk')
  return process.env.ANDROID_HOME || fallback
}

/** The paths of the NDK's parts, whether or not they exist. */
function ndk() {
  const home = path.resolve(
    process.env.ANDROID_NDK_HOME || path.join(sdkFolder(), 'ndk', NDK_VERSION)
  )
  // The folder has this name on Apple silicon too.
  const host = `${isWindows ? 'windows' : process.platform}-x86_64`
  const llvm = path.join(home, 'toolchains', 'llvm', 'prebuilt', host)
  const program = (/** @type {string} */ name) => path.join(llvm, name + (isWindows ? '.exe' : ''))
  return {
    home,
    toolchainFile: path.join(home, 'build', 'cmake', 'android.toolchain.cmake'),
    nm: program('bin/llvm-nm'),
    readelf: program('bin/llvm-readelf'),
    python: program(isWindows ? 'python3/python' : 'python3/bin/python3'),
    libraries: path.join(llvm, 'sysroot', 'usr', 'lib')
  }
}

/** What to tell the user, if the NDK or a part of it is missing. */
function missingNdk() {
  const missing = Object.values(ndk()).find((file) => !fs.existsSync(file))
  if (missing === undefined) return []
  const advice = `run \`sdkmanager "ndk;${NDK_VERSION}"\`, or set ANDROID_NDK_HOME`
  return [`Android's NDK (there is no ${missing}): ${advice}`]
}

module.exports = { NDK_VERSION, missingNdk, ndk }
