const test = require('brittle')
const { satisfies } = require('bare-semver')
const { capture } = require('../../scripts/lib/shell')
const { engines } = require('../../package.json')

// Bare refuses to load a package whose `engines` ask for a later Bare, and a minor release may do
// that. If this test names a package, pin its last version that fits among the dependencies.
test('every package that thinkcap installs runs on the oldest Bare that it supports', (t) => {
  const oldestBare = engines.bare.replace('>=', '')
  const installed = JSON.parse(
    capture('npm', ['query', ':root .prod, #bare-tls *, #bare-crypto *'])
  )
  const withRange = installed.filter((each) => each.engines?.bare)
  t.ok(
    withRange.some(({ name }) => name === 'bare-dns'),
    'indirect dependencies are listed too'
  )
  t.alike(
    withRange.filter((each) => !satisfies(oldestBare, each.engines.bare)).map(({ pkgid }) => pkgid),
    []
  )
})
