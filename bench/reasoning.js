// npm run bench:reasoning: `thinkcap tune`, in a clone. docs/choosing-a-budget.md explains.
const { build } = require('../scripts/lib/build')
const { main, userPath } = require('../scripts/lib/shell')

main(() => {
  build()
  process.chdir(userPath('.'))
  process.argv.splice(2, 0, 'tune')
  require('../dist/lib/cli/main')
})
