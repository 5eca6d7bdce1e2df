const { prepareSources } = require('./lib/build')
const { main } = require('./lib/shell')

main(prepareSources)
