// What users can see of a chat template and tell it. test/native has the sweep over real ones.
const test = require('brittle')
const path = require('path')
const { chain, randomModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const {
  BRIEF,
  Llm,
  THINKER,
  ask,
  fails,
  load,
  loadScript,
  vendoredTemplate
} = require('../helpers')

// It shows no tags, and its reply begins after a token that a script can follow.
const PLAIN = `{{ persona }}{% for m in messages %}[{{ m.role }} {{ m.content }}]{% endfor %}<|assistant|>`
const render = (model, generationParams, prompt = 'Hi') =>
  model.renderPrompt(prompt, { generationParams })

test('renderPrompt gives what the model is given, up to its first token', async (t) => {
  const model = await loadScript(t, BRIEF, { system_prompt: 'Be kind.' })
  const prompt = '<|im_start|>system\nBe kind.<|im_end|><|im_start|>user\nHi<|im_end|><|assistant|>'
  t.is(await model.renderPrompt('Hi'), prompt)
  t.is(await render(model, { reasoning_budget: 0 }), `${prompt}<think></think>`)

  const cacheKey = path.join(await t.tmp(), 'chat')
  await ask(model, 'Hi', {}, { cacheKey })
  const next = `${prompt}Forty-two.<|im_end|><|im_start|>user\nWhy?<|im_end|><|assistant|>`
  t.is(await model.renderPrompt('Why?', { cacheKey }), next)
  t.is(await model.renderPrompt('Why?', { cacheKey }), next, 'and adds nothing to a conversation')
  await fails(t, model.renderPrompt(7), 'INVALID_ARGUMENT')
})

test("a run's variables are added to the model's, and unused ones get a warning", async (t) => {
  const chat_template = `{{ tone }}{% if loud %}!{% endif %}${PLAIN}`
  const chat_template_kwargs = '{ "tone": "Dry", "persona": "Cook", "loud": "False" }'
  const model = await loadScript(t, BRIEF, { chat_template, chat_template_kwargs })
  t.ok((await render(model, { chat_template_kwargs: { persona: 'Poet' } })).startsWith('DryPoet['))
  const { warnings } = await ask(model, 'Hi', { chat_template_kwargs: { persoan: 'Poet' } })
  t.alike(warnings, ["chat_template_kwargs has 'persoan', which the chat template does not use."])
  for (const bad of [{ messages: [] }, [1], '{', { enable_thinking: 'maybe' }]) {
    await fails(t, render(model, { chat_template_kwargs: bad }), 'INVALID_ARGUMENT', /kwargs/)
  }
})

test('enable_thinking stands for a budget, and the later layer wins', async (t) => {
  const off = { chat_template_kwargs: { enable_thinking: false } }
  const model = await loadScript(t, BRIEF, off)
  t.is((await ask(model, 'Hi')).reasoning, '')
  t.is((await ask(model, 'Hi', { reasoning_budget: 64 })).reasoning, 'Hmm.')
  t.is(
    (await ask(model, 'Hi', { chat_template_kwargs: { enable_thinking: true } })).reasoning,
    'Hmm.'
  )
})

test('a template gets the effort that is given, or one that fits the budget', async (t) => {
  const model = await loadScript(t, BRIEF, {
    chat_template: vendoredTemplate('openai-gpt-oss-120b')
  })
  for (const [params, effort] of [
    [{}, 'medium'],
    [{ reasoning_budget: 0 }, 'low'],
    [{ reasoning_budget: 128 }, 'low'],
    [{ reasoning_budget: '5s' }, 'low'],
    [{ reasoning_budget: 2048 }, 'medium'],
    [{ reasoning_budget: 128, reasoning_effort: 'HIGH' }, 'high'],
    [{ reasoning_budget: 128, chat_template_kwargs: { reasoning_effort: 'high' } }, 'high']
  ]) {
    t.is(/Reasoning: (\w+)/.exec(await render(model, params))[1], effort, JSON.stringify(params))
  }
})

test('a model that opens a block unasked is capped, unless reasoning_tags is false', async (t) => {
  const model = await loadScript(t, { ...THINKER, '\n': 'Forty' }, { chat_template: PLAIN })
  const { reasoning, text } = await ask(model, 'Hi', { reasoning_budget: 4 })
  t.alike([reasoning, text], ['abab', 'Forty-two.'])

  const plain = await loadScript(t, BRIEF, { chat_template: PLAIN, reasoning_tags: 'False' })
  t.is((await ask(plain, 'Hi', { reasoning_budget: 1 })).text, '<think>Hmm.</think>Forty-two.')
})

test('reasoning_tags names tags that cannot be found', async (t) => {
  const script = chain('<|assistant|>', '(ponder)', 'Hm', '(done)', 'Yes.', EOS)
  for (const reasoning_tags of [
    ['(ponder)', '(done)'],
    '(ponder), (done)',
    '["(ponder)","(done)"]'
  ]) {
    const model = await loadScript(t, script, { chat_template: PLAIN, reasoning_tags })
    const { reasoning, text } = await ask(model, 'Hi')
    t.alike([reasoning, text], ['Hm', 'Yes.'])
  }
  for (const reasoning_tags of [true, ['<a>'], ['<a>', '<a>'], ['', '</a>'], [1, 2]]) {
    const make = () => new Llm({ files: { model: 'unused' }, config: { reasoning_tags } })
    await fails(t, make, 'INVALID_ARGUMENT', /reasoning_tags/)
  }
})

test('thoughts under other names, results that are not text, and broken calls all show', async (t) => {
  const model = await loadScript(t, BRIEF, { chat_template: vendoredTemplate('Qwen-Qwen3-0.6B') })
  const shown = (reply, content) =>
    render(model, {}, [
      { role: 'user', content: 'Hi' },
      { role: 'assistant', tool_calls: [{ name: 'look', arguments: '{}' }], ...reply },
      { role: 'tool', content }
    ])
  for (const key of ['reasoning_content', 'reasoning', 'thinking']) {
    t.ok((await shown({ [key]: 'Let me see' }, '')).includes('<think>\nLet me see\n</think>'), key)
  }
  for (const content of [{ a: 1 }, null, 7, [{ type: 'cat' }], []]) {
    t.ok((await shown({}, content)).includes(`\n${JSON.stringify(content)}\n</tool_response>`))
  }
  const broken = await shown({ tool_calls: [{ name: 'look', arguments: '{"a": ' }] }, 'Bad JSON')
  t.ok(broken.includes('{"invalid_arguments": "{\\"a\\": "}'), broken)
})

test('info describes the file, and says whether tools work', async (t) => {
  const fixture = randomModel('llama')
  fixture.metadata['general.name'] = ['string', 'Noise']
  const { name, quantization, parameters, bytes, trainedContext, tools } = (await load(t, fixture))
    .info
  t.alike([name, quantization, bytes, tools], ['Noise', 'F32', 4 * parameters, false])
  t.is(trainedContext, fixture.metadata['llama.context_length'][1])
  t.ok(
    (await loadScript(t, BRIEF, { chat_template: vendoredTemplate('Qwen-Qwen3-0.6B') })).info.tools
  )
})
