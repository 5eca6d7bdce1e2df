const test = require('brittle')
const { nativeTool } = require('../../scripts/lib/build')
const { capture } = require('../../scripts/lib/shell')
const { MODELS_WITH_HEADS } = require('../fixtures/models')
const { fileOf } = require('../helpers')

for (const [architecture, sources] of Object.entries(MODELS_WITH_HEADS)) {
  test(`${architecture}: our head drafts what llama.cpp's does`, {
    timeout: 900_000
  }, async (t) => {
    const files = await Promise.all(Object.values(sources()).map((source) => fileOf(t, source)))
    const lines = capture(nativeTool('head-drafts'), files).split('\n')
    const [ours, theirs] = [0, 1].map((side) => lines.map((line) => line.split('|')[side].trim()))
    t.alike(ours, theirs)
    t.ok(new Set(ours).size > 10 && ours.every((draft) => draft.split(' ').length === 3))
  })
}
