// Runs the test files that it is given, on Node or Bare. brittle's own command searches the whole
// checkout once for each file, which takes minutes under wine or qemu.
const brittle = require('brittle')
const path = require('path')
const { env } = require('./helpers')

if (env('THINKCAP_TEST_TIMEOUT'))
  brittle.configure({ timeout: Number(env('THINKCAP_TEST_TIMEOUT')) })

brittle.pause()
for (const file of (globalThis.Bare ?? process).argv.slice(2)) require(path.resolve(file))
brittle.resume()
