// The boundary between TypeScript and C++.
const test = require('brittle')
const { binding } = require('../../dist/lib/native/binding')
const { headerOf } = require('../../scripts/lib/protocol')
const { BRIEF, ask, loadScript } = require('../helpers')

test('a declaration becomes C++, and one that cannot is refused', (t) => {
  const header = headerOf(
    'a.ts',
    "export type Mode = 'auto' | 'late-answer'\n\nexport interface A {\n  /** Doc. @default 1 */\n  topP: Float\n  modes?: Mode[]\n}\n"
  )
  for (const line of [
    'automatic,',
    'late_answer,',
    'float top_p = 1;',
    'std::optional<std::vector<Mode>> modes{};',
    'visit("topP", self.top_p);'
  ]) {
    t.ok(header.includes(line), line)
  }
  t.exception(() => headerOf('a.ts', 'export interface A {\n  a: [Int, Int]\n}\n'), /no C\+\+ form/)
  t.exception(() => headerOf('a.ts', 'export const a = 1\n'), /no C\+\+ form/)
})

test('a model whose engine has stopped by itself loads again', async (t) => {
  const native = binding()
  const { open } = native
  let handle
  native.open = (listener) => {
    handle = open(listener)
    return handle
  }
  const model = await loadScript(t, BRIEF).finally(() => Object.assign(native, { open }))
  native.close(handle)
  await ask(model, 'Hi').catch(() => {})
  while (model.info !== null) await new Promise((resolve) => setTimeout(resolve, 5))
  await model.load()
  t.is((await ask(model, 'Hi')).text, 'Forty-two.')
})
