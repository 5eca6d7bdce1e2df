// npm run bench [-- GROUP...]: prints the tables of docs/performance.md. Run nothing else meanwhile.
const os = require('node:os')
const { build } = require('../scripts/lib/build')
const { SetupError, main } = require('../scripts/lib/shell')
const { ensureSmolLm } = require('../scripts/models/catalog')

const GROUPS = [
  'generation',
  'long',
  'types',
  'experts',
  'architectures',
  'instructions',
  'parallel',
  'peers',
  'busy',
  'caches',
  'perplexity',
  'steps',
  'speculation',
  'deciding',
  'deadlines',
  'choices',
  'extraction',
  'memory',
  'estimates',
  'serving',
  'isolation',
  'server',
  'embeddings',
  'structured',
  'acting',
  'vision',
  'finetuning'
]

main(async () => {
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : GROUPS
  const unknown = chosen.find((name) => !GROUPS.includes(name))
  if (unknown)
    throw new SetupError(`Expected any of ${GROUPS.join(', ')} but received '${unknown}'.`)
  build()
  const smallModel = process.env.THINKCAP_TEST_MODEL || (await ensureSmolLm())

  console.log(`${os.cpus()[0]?.model}, ${os.availableParallelism()} cores, Node ${process.version}`)
  for (const name of chosen) await require(`./${name}.js`)(smallModel)
}).then(() => process.exit())
