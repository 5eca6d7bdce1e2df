const { ensureDecoders } = require('./lib/decoders')
const { main } = require('./lib/shell')
const { ensureVendored } = require('./lib/vendor')

main(() => {
  ensureVendored()
  ensureDecoders()
})
