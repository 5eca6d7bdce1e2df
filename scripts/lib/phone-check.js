// A phone's binaries are linked with symbols left undefined, as the app provides Node-API. A symbol
// that nothing provides would show only when a phone loads the addon, so we look for each one here.
const fs = require('node:fs')
const path = require('node:path')
const { ensureArchive } = require('./archives')
const { NDK_VERSION, ndk } = require('./ndk')
const { presetSettings } = require('./presets')
const { SetupError, capture, step } = require('./shell')

const LIBCXX = 'libc++_shared.so'
const SYMBOLS_TO_SHOW = 20

/** @type {Record<string, string>} The NDK's name for each ABI's folder of system libraries. */
const TRIPLES = { 'arm64-v8a': 'aarch64-linux-android', x86_64: 'x86_64-linux-android' }

/**
 * @param {string} text
 * @param {RegExp} pattern With one group.
 */
const namesIn = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => String(name))

/**
 * What one of our Android binaries needs and would not find: libraries, then symbols.
 * @param {string} binary
 * @param {string} bareKit The library whose symbols every addon can see.
 * @param {(name: string) => string | undefined} findLibrary
 */
function missingOnAndroid(binary, bareKit, findLibrary) {
  const { nm, readelf } = ndk()
  const needed = namesIn(capture(readelf, ['--dynamic', binary]), /\(NEEDED\).*\[(.+)\]/g)
  const libraries = [bareKit, ...needed.flatMap((name) => findLibrary(name) ?? [])]
  const definitions = capture(nm, ['--dynamic', '--defined-only', ...libraries])
  const provided = new Set(namesIn(definitions, /^\w+ \w ([^@\s]+)/gm))
  // `U` leaves out the weak symbols, which may be absent.
  const wanted = namesIn(capture(nm, ['--dynamic', '--undefined-only', binary]), /\bU ([^@\s]+)/g)
  return [
    ...needed.filter((name) => !findLibrary(name)),
    ...wanted.filter((name) => !provided.has(name))
  ]
}

/**
 * @param {string} target
 * @param {string} folder The platform's binaries.
 * @param {string} built The build's folder.
 * @returns {[binary: string, missing: string[]][]}
 */
function checkAndroid(target, folder, built) {
  const { ANDROID_ABI: abi = '', ANDROID_PLATFORM: platform = '' } = presetSettings(target)
  const kit = ensureArchive('react-native-bare-kit')
  const bareKit = path.join(kit, 'android/libs/bare-kit/jni', abi, 'libbare-kit.so')
  const reactNative = path.join(ensureArchive('react-native'), abi)
  const system = path.join(ndk().libraries, String(TRIPLES[abi]), platform.replace('android-', ''))
  const folders = [path.join(folder, 'thinkcap'), system, path.join(built, 'stubs')]
  const findLibrary = (/** @type {string} */ name) =>
    (name === LIBCXX ? [reactNative] : folders)
      .map((each) => path.join(each, name))
      .find(fs.existsSync)

  const names = fs.readdirSync(folder, { recursive: true }).map(String)
  return names
    .filter((name) => /\.(bare|so)$/.test(name))
    .map((name) => [name, missingOnAndroid(path.join(folder, name), bareKit, findLibrary)])
}

/**
 * The linker has bound the other symbols to the SDK's libraries.
 * @param {string} target
 * @param {string} folder
 * @returns {[binary: string, missing: string[]][]}
 */
function checkIos(target, folder) {
  const slice = target.endsWith('-simulator') ? 'ios-arm64_x86_64-simulator' : 'ios-arm64'
  const kit = ensureArchive('react-native-bare-kit')
  const bareKit = path.join(kit, 'ios/BareKit.xcframework', slice, 'BareKit.framework/BareKit')
  const nm = ['nm', `--arch=${presetSettings(target).CMAKE_OSX_ARCHITECTURES}`]
  const provided = new Set(capture('xcrun', [...nm, '-gUj', bareKit]).split('\n'))
  const imports = capture('xcrun', [...nm, '-mu', path.join(folder, 'thinkcap.bare')])
  const wanted = namesIn(imports, /(?<!weak )external (\S+) \(dynamically looked up\)/g)
  return [['thinkcap.bare', wanted.filter((name) => !provided.has(name))]]
}

/**
 * Throws unless an app would provide all that the binaries need. Does nothing for a desktop.
 * @param {string} target
 * @param {string} folder The platform's binaries.
 * @param {string} built The build's folder.
 */
function checkForPhone(target, folder, built) {
  if (!/^(android|ios)-/.test(target)) return
  step(`Checking the undefined symbols of ${target}`)
  const results = (target.startsWith('ios') ? checkIos : checkAndroid)(target, folder, built)
  const lines = results
    .filter(([, missing]) => missing.length > 0)
    .map(([binary, missing]) => {
      const more = missing.length - SYMBOLS_TO_SHOW
      const shown = missing.slice(0, SYMBOLS_TO_SHOW).join(', ')
      return `${binary} needs ${shown}${more > 0 ? ` and ${more} more` : ''}`
    })
  if (lines.length === 0) return
  const title = `A React Native app lacks what these binaries for ${target} need, so they would not load:`
  const advice = target.startsWith('android')
    ? `\nIf those are names of the C++ library, build with React Native's NDK, ${NDK_VERSION}.`
    : ''
  throw new SetupError([title, ...lines].join('\n  ') + advice)
}

module.exports = { checkForPhone }
