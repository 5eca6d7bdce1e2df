// Whether the output layer's shortlist misses tokens on real models, in prose, code and stories.
const fs = require('node:fs')
const path = require('node:path')
const { nativeTool } = require('../scripts/lib/build')
const { ROOT, capture } = require('../scripts/lib/shell')
const { SOURCE } = require('../scripts/lib/vendor')
const { ensureReasoner } = require('../scripts/models/catalog')
const { openExperiment, seedOf } = require('./lib/experiment')
const { row, table } = require('./lib/figures')

const STORIES = [
  'Écris une longue histoire sur un phare.',
  'Schreibe eine lange Geschichte über eine Bäckerin.',
  'Escribe un cuento largo sobre un viaje en tren.',
  'Scrivi un lungo racconto su un mercato.',
  'Escreva uma longa história sobre um pescador.',
  'Напиши длинный рассказ о зиме в деревне.',
  '写一个关于茶馆的长篇故事。',
  '猫と図書館についての長い物語を書いてください。',
  'اكتب قصة طويلة عن واحة في الصحراء.',
  'Erkläre ausführlich, wie ein Kühlschrank funktioniert.',
  'Explica en detalle cómo se forman los volcanes.',
  '详细解释一下彩虹是怎样形成的。'
]

/** SmolLM3 writes them, once. */
async function storiesInOtherLanguages() {
  const flags = { model: 'smollm3', parallel: `${STORIES.length}`, fresh: false }
  const settings = { reasoning_budget: 0, predict: 600 }
  const { model, remembered } = await openExperiment(flags, settings, 1024)
  /** @param {string} prompt */
  const write = async (prompt) =>
    (await (await model.run(prompt, { generationParams: { seed: seedOf(prompt, 1) } })).result())
      .text
  const stories = await Promise.all(STORIES.map((each) => remembered(each, () => write(each))))
  await model.unload()
  return stories.join('\n\n')
}

/**
 * @param {string} folder
 * @param {string[]} files
 */
const textOf = (folder, files) =>
  files.map((file) => fs.readFileSync(path.join(folder, file), 'utf8')).join('\n')

/** @param {string} smallModel */
module.exports = async function shortlists(smallModel) {
  const prose = textOf(SOURCE, ['CONTRIBUTING.md', 'SECURITY.md', 'docs/build.md'])
  const code = textOf(ROOT, [
    'addon/schedule/scheduler.cpp',
    'lib/worklet/client.ts',
    'lib/options/run.ts'
  ])
  const input = [await storiesInOtherLanguages(), prose.slice(0, 32_000), code].join('\n')
  table('Positions at which a shortlist differs from all logits')
  const files = {
    SmolLM2: smallModel,
    Granite: await ensureReasoner('granite', 'Q4_K_M'),
    SmolLM3: await ensureReasoner('smollm3', 'Q4_K_M')
  }
  for (const [name, file] of Object.entries(files)) {
    const found = JSON.parse(capture(nativeTool('shortlists'), [file], { input }))
    /** @type {(work: string, count: number, target?: string) => void} */
    const print = (work, count, target = '') =>
      row(
        `${name}: ${work}`,
        `${count}`,
        `${found.positions} positions`,
        (count / found.positions).toPrecision(2),
        target
      )
    print('the best token is missed', found.bestMissed, '0')
    print('a token that could be drawn is missed', found.anyMissed, '0.001')
    print('top_p cuts elsewhere', found.cutMoved)
    print('all rows are read', found.doubts)
    print('tokens listed', found.listed)
  }
}
