const test = require('brittle')
const { readModelOptions } = require('../../dist/lib/options/model')
const { planRun } = require('../../dist/lib/options/run')
const { Llm, fails } = require('../helpers')

const read = (config) => readModelOptions({ files: { model: 'unused' }, config })
const plan = (prompt, options) => planRun(read({}), prompt, options).input

test('values and keys work as people write them', (t) => {
  const { loading, generation } = read({
    'CTX-SIZE': ' 4096 ',
    ctx_size: 4096,
    'flash-attn': 'OFF',
    device: 'CPU',
    'cache-type-k': ' Q8_0',
    'tensor-split': '3, 1',
    'main-gpu': 1,
    tools_compact: 'true',
    threads: null,
    temp: '.5',
    'reasoning-budget': '1e2'
  })
  const {
    ctx_size,
    flash_attn,
    device,
    cache_type_k,
    tensor_split,
    main_gpu,
    tools_compact,
    threads
  } = loading
  t.alike(
    [ctx_size, flash_attn, device, cache_type_k, tensor_split, main_gpu, tools_compact, threads],
    [4096, false, 'cpu', 'q8_0', [3, 1], '1', true, undefined]
  )
  t.alike(generation, { temp: 0.5, reasoning_budget: 100 })
})

test("a run's effort replaces the model's budget, and keeps its limits", (t) => {
  const limitsOf = (config, generationParams) => {
    const { params } = planRun(read(config), 'Hi', { generationParams }).input
    return [params.reasoning_budget, params.seconds_to_answer]
  }
  const efforts = ['minimal', 'low', 'medium', 'high', 'xhigh']
  const bounds = efforts.map((reasoning_effort) => limitsOf({}, { reasoning_effort })[0])
  t.alike(bounds, [64, 128, 256, 2048, 8192])
  const thresholds = efforts.map(
    (reasoning_effort) =>
      plan('Hi', { generationParams: { reasoning_effort } }).params.need_threshold
  )
  t.ok(thresholds.every((each, index) => each > 0 && each < (thresholds[index - 1] ?? 1)))
  const limited = { reasoning_budget: { max: 999, seconds: 5 } }
  t.alike(limitsOf(limited, { reasoning_effort: 'high' }), [999, 5])
  t.alike(limitsOf({ reasoning_effort: 'low' }, limited), [128, 5])
  t.alike(limitsOf({ reasoning_effort: 'none' }, limited), [999, 5])
  t.alike(limitsOf({ reasoning_effort: 'low' }, { reasoning_budget: -1 }), [-1, undefined])
  t.alike(limitsOf({}, { reasoning_budget: 'auto' }), [256, undefined])
  t.alike(limitsOf({}, { reasoning_budget: '5s' }), [2 ** 31 - 1, 5])
})

test('a bad budget is refused at load and per run, with what came', async (t) => {
  for (const value of [
    -2,
    1.5,
    Number.NaN,
    'lots',
    '',
    '0x10',
    true,
    [],
    Number.POSITIVE_INFINITY
  ]) {
    const message = /^Expected -1 .* for reasoning_budget but received /
    await fails(t, () => read({ reasoning_budget: value }), 'INVALID_ARGUMENT', message)
    await fails(
      t,
      () => plan('Hi', { generationParams: { reasoning_budget: value } }),
      'INVALID_ARGUMENT',
      message
    )
  }
})

test('an unknown key gets the nearest known one', async (t) => {
  for (const [key, nearest] of [
    ['ctx_sise', 'ctx_size'],
    ['reasoningBudget', 'reasoning_budget'],
    ['temperature', 'temp'],
    ['enable_thinking', 'reasoning_budget']
  ]) {
    await fails(
      t,
      () => read({ [key]: 1 }),
      'INVALID_ARGUMENT',
      new RegExp(`'${key}'.*Did you mean '${nearest}'`)
    )
  }
  await fails(t, () => read({ constructor: 1 }), 'INVALID_ARGUMENT', /'constructor' in config\.$/)
  await fails(t, () => read({ reasoning_tags: "['<a>', '</a>']" }), 'INVALID_ARGUMENT', /start tag/)
  await fails(t, () => plan('Hi', { tools: [] }), 'INVALID_ARGUMENT', /Tools go in the prompt/)
  const reasoning = [{ role: 'assistant', reasoning_content: false }]
  await fails(t, () => plan(reasoning), 'INVALID_ARGUMENT', /a string for .*reasoning_content/)
  await fails(
    t,
    () => plan('Hi', { generationParam: {} }),
    'INVALID_ARGUMENT',
    /'generationParams'/
  )
  await fails(
    t,
    () => plan('Hi', { reasoning_budget: 1 }),
    'INVALID_ARGUMENT',
    /inside generationParams/
  )
})

test('keys that contradict each other are refused', async (t) => {
  await fails(
    t,
    () => read({ ctx_size: 1024, 'ctx-size': 2048 }),
    'INVALID_ARGUMENT',
    /both 'ctx_size' \(1024\) and 'ctx-size'/
  )
  await fails(
    t,
    () => read({ grammar: 'root ::= "a"', json_schema: {} }),
    'INVALID_ARGUMENT',
    /both/
  )
  await fails(t, () => plan('Hi', { saveCacheToDisk: true }), 'INVALID_ARGUMENT', /cacheKey/)
})

test('a model needs its files, and a run needs a loaded model', async (t) => {
  for (const options of [
    undefined,
    'model.gguf',
    {},
    { files: { model: [] } },
    { files: { model: [1] } },
    { files: { model: 'a\0b' } }
  ]) {
    await fails(t, () => new Llm(options), 'INVALID_ARGUMENT')
  }
  const model = new Llm({ files: { model: 'unused' }, opts: { stats: true } })
  for (const call of [
    model.run('Hi'),
    model.tokenize('Hi'),
    model.detokenize([1]),
    model.countTokens('Hi')
  ].map((each) => each.catch((error) => error))) {
    t.is((await call).code, 'NOT_LOADED')
  }
  await Promise.all([model.cancel(), model.suspend(), model.resume(), model.unload()])
})

test('messages work in the forms that OpenAI takes', (t) => {
  const [user, assistant] = plan([
    {
      role: 'User',
      content: [
        { type: 'text', text: 'a' },
        { type: 'text', text: 'b' }
      ]
    },
    {
      role: 'assistant',
      content: null,
      tool_calls: [{ id: 'c', function: { name: 'f', arguments: '{ "x": "\\u003c" }' } }]
    }
  ]).chat.messages
  t.alike([user.role, user.content], ['user', 'a\nb'])
  t.alike(
    [assistant.content, assistant.tool_calls],
    ['', [{ id: 'c', name: 'f', arguments: '{"x":"<"}' }]]
  )
})

test('a bad prompt is refused with its place', async (t) => {
  const tool = { type: 'function', name: 'f' }
  for (const [prompt, place] of [
    [undefined, /the prompt/],
    [[], /at least one message/],
    [[null], /prompt\[0\]/],
    [[{ role: 'robot', content: '' }], /prompt\[0\].role/],
    [[{ role: 'user' }], /prompt\[0\].content/],
    [[{ role: 'tool', result: 'misnamed' }], /prompt\[0\].content/],
    [[{ ...tool, name: 'a"b' }], /prompt\[0\].name/],
    [[tool, tool], /Two tools/]
  ]) {
    await fails(t, () => plan(prompt), 'INVALID_ARGUMENT', place)
  }
  await fails(t, () => plan([{ role: 'user', content: [{ type: 'video' }] }]), 'UNSUPPORTED')
})

test('input past a limit is refused', async (t) => {
  const { limits } = Llm
  const message = { role: 'user', content: '' }
  await fails(t, () => plan('x'.repeat(limits.promptLength + 1)), 'LIMIT_EXCEEDED')
  await fails(t, () => plan(Array(limits.messages + 1).fill(message)), 'LIMIT_EXCEEDED')
  await fails(t, () => read({ stop: Array(limits.stopStrings + 1).fill('x') }), 'LIMIT_EXCEEDED')
  t.is(plan('x'.repeat(limits.promptLength)).chat.messages.length, 1)
})

test('a prompt that is too long is refused before any of it is read', async (t) => {
  const text = 'x'.repeat(Llm.limits.promptLength / 5 - 100)
  for (const item of [
    () => ({ role: 'user', content: text }),
    () => ({ role: 'user', content: [{ type: 'text', text }] }),
    () => ({ role: 'assistant', tool_calls: [{ function: { name: 'f', arguments: { text } } }] }),
    (_, i) => ({ type: 'function', name: `f${i}`, parameters: { description: text } })
  ]) {
    const items = (length) => Array.from({ length }, item)
    t.execution(() => plan([...items(5), { role: 'user', content: 'Hi' }]))
    await fails(t, () => plan([{ role: 'nobody' }, ...items(6)]), 'LIMIT_EXCEEDED', /promptLength/)
  }
})
