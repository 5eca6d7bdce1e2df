// The example, with a model that always asks to delete the note "milk".
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { chain, scriptedModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { EMBEDDERS, ROOT, fileOf, needsEmbedders, vendoredTemplate } = require('../helpers')
const { exec } = require('../helpers/processes')

const EXAMPLE = path.join(ROOT, 'examples/notes-assistant.mjs')

test('the notes assistant searches, and asks before it deletes', {
  ...needsEmbedders,
  timeout: 120_000
}, async (t) => {
  const calls = [
    ['search_notes', '{"query": "food"}'],
    ['delete_note', '{"title": "milk"}']
  ]
    .map(
      ([name, values]) => `<tool_call>\n{"name": "${name}", "arguments": ${values}}\n</tool_call>`
    )
    .join('\n')
  // Only the last step, which may not call, gets to the answer.
  const script = {
    '</think>': ['<tool_call>', 'Done.'],
    ...chain('<tool_call>', calls.slice('<tool_call>'.length), EOS),
    'Done.': EOS
  }
  const metadata = {
    'tokenizer.chat_template': ['string', vendoredTemplate('Qwen-Qwen3-0.6B')],
    'llama.context_length': ['u32', 8192]
  }
  const model = await fileOf(t, scriptedModel(script, { metadata, otherwise: '</think>' }))
  const folder = await t.tmp()
  for (const title of ['milk', 'tax'])
    fs.writeFileSync(path.join(folder, `${title}.txt`), `Buy ${title}.`)
  const chat = (input) =>
    exec([process.execPath, EXAMPLE, model, EMBEDDERS.embedder, folder], { input })
  const isKept = () => fs.existsSync(path.join(folder, 'milk.txt'))

  const { stdout, stderr, code } = await chat('Tidy up.\nn\n')
  t.alike([stderr, code, isKept()], ['', 0, true])
  t.ok(/search_notes: \[\{"title":"milk"/.test(stdout) && stdout.includes('Done.'), stdout)
  await chat('Do it.\ny\n')
  t.absent(isKept())
  t.ok(fs.readFileSync(EXAMPLE, 'utf8').trim().split('\n').length < 60)
})
