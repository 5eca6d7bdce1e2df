// Runs the test files that it is given, on Node or Bare. brittle's own command searches the whole
// checkout once for each file, which takes minutes under wine or qemu.
const brittle = require('brittle')
const path = require('path')
const { env } = require('./helpers')

if (env('THINKCAP_TEST_TIMEOUT'))
  brittle.configure({ timeout: Number(env('THINKCAP_TEST_TIMEOUT')) })

const wanted = env('THINKCAP_TEST_NAME')?.toLowerCase() ?? ''
const isListing = Boolean(env('THINKCAP_TEST_LIST'))
let currentFile

// brittle cannot choose tests by name, so the files get this in its place. When listing, it prints
// each test's file and the models that it needs, for scripts/lib/selection.js.
function chooseTest(name, ...rest) {
  if (!name.toLowerCase().includes(wanted)) return
  if (!isListing) return brittle(name, ...rest)
  console.log(JSON.stringify({ file: currentFile, models: rest[0].models ?? [] }))
}

if (wanted || isListing) {
  Object.values(require.cache).find(({ exports }) => exports === brittle).exports = chooseTest
}

brittle.pause()
for (currentFile of (globalThis.Bare ?? process).argv.slice(2)) require(path.resolve(currentFile))
brittle.resume()
