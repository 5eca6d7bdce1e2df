// The native tests under AddressSanitizer with UndefinedBehaviorSanitizer, and under ThreadSanitizer.
const path = require('node:path')
const { compile, prepareSources } = require('./build')
const { ROOT, step } = require('./shell')
const { runNative } = require('./suites')

async function runSanitizerSuites() {
  prepareSources()
  process.env.TSAN_OPTIONS = 'suppressions=test/native/tsan-suppressions.txt'
  // ASan keeps the stack of every allocation, and Jinja's recursion would make millions of deep ones.
  process.env.ASAN_OPTIONS = 'malloc_context_size=6'
  for (const [name, kinds] of Object.entries({ address: 'address,undefined', thread: 'thread' })) {
    const folder = path.join(ROOT, 'build', name)
    step(`Building with -fsanitize=${kinds}`)
    compile(folder, { THINKCAP_TESTS: 'ON', THINKCAP_SANITIZE: kinds }, ['native-tests'])
    // The sweep of all chat templates is slow, and has one thread.
    const filter = name === 'thread' ? ['--gtest_filter=-Sweep*'] : []
    await runNative(`Testing with -fsanitize=${kinds}`, [
      path.join(folder, 'native-tests'),
      ...filter
    ])
  }
}

module.exports = { runSanitizerSuites }
