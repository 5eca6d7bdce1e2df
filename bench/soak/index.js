// npm run soak [-- GROUP...]: prints the figures of docs/reliability.md, and fails if one is out of bounds.
const { spawnSync } = require('node:child_process')
const fs = require('node:fs')
const { build } = require('../../scripts/lib/build')
const { temporaryFolder, writeFixtures } = require('../../scripts/lib/folders')
const { SetupError, main } = require('../../scripts/lib/shell')

const GROUPS = [
  'requests',
  'server',
  'loads',
  'workers',
  'kills',
  'tool-loops',
  'damage',
  'limits',
  'memory',
  'scale'
]

// V8's young space would grow by 30 MB under any load, and shrink by 4 whenever it is little used.
const FIXED_YOUNG_SPACE = ['--min-semi-space-size=2', '--max-semi-space-size=2']

main(async () => {
  const [first, name, models] = process.argv.slice(2)
  if (first === '--child') return require(`./${name}.js`)(models)
  const chosen = first ? process.argv.slice(2) : GROUPS
  if (!chosen.every((each) => GROUPS.includes(each)) || process.platform !== 'linux') {
    throw new SetupError(`Expected Linux, and any of ${GROUPS.join(', ')}.`)
  }
  build()
  const folder = temporaryFolder()
  fs.cpSync(writeFixtures(), folder, { recursive: true })
  for (const group of chosen) {
    // A process for each, under a cap on its data.
    const node = [
      process.execPath,
      '--expose-gc',
      ...FIXED_YOUNG_SPACE,
      __filename,
      '--child',
      group,
      folder
    ]
    // Bare's threads reserve more, and the sweep sets limits of its own.
    const cap = ['workers', 'memory'].includes(group) ? '' : 'ulimit -d 1000000;'
    const { status } = spawnSync('sh', ['-c', `${cap} exec "$@"`, 'sh', ...node], {
      stdio: 'inherit'
    })
    if (status !== 0) process.exitCode = 1
  }
})
