// With this machine's own build. test/install does the same and more with the portable binaries.
const test = require('brittle')
const { ROOT } = require('../helpers')
const { answersOnBothRuntimes, appFromTarball } = require('../helpers/install')

test('the packed tarball installs, and answers on both runtimes', {
  timeout: 600_000
}, async (t) => {
  answersOnBothRuntimes(t, await appFromTarball(t, ROOT))
})
