const test = require('brittle')
const { chain, randomModel } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { EXACT, THINKER, abortable, ask, fails, load, loadScript, recorder } = require('../helpers')

const sumOf = (probabilities) => Object.values(probabilities).reduce((a, b) => a + b)

for (const architecture of ['llama', 'lfm2']) {
  test(`${architecture}: the probabilities are the model's own, and the prompt is read once`, async (t) => {
    const model = await load(t, randomModel(architecture), {
      ...EXACT,
      temp: 2,
      predict: 1,
      stop: 'a'
    })
    const choices = ['cat', 'car', 'dog, or a very much longer name', 'cow']
    const { choice, probabilities, stats } = await model.choose('Which?', choices)

    const shown = `Which?\n\nAnswer with one of these: ${choices.map((each) => `"${each}"`).join(', ')}.`
    const prompt = await model.renderPrompt(shown, { generationParams: { reasoning_budget: 0 } })
    // The first letter's share of the two letters, after this much of the answer.
    const share = async (begun, ...letters) => {
      const [first, second] = await Promise.all(
        letters.map(async (letter) => {
          const generationParams = {
            logprobs: 0,
            predict: 1,
            temp: 0,
            stop: [],
            grammar: `root ::= "${letter}"`
          }
          const response = await model.complete(`${prompt}Answer: "${begun}`, {
            special: true,
            generationParams
          })
          return Math.exp((await response.result()).logprobs[0].logprob)
        })
      )
      return first / (first + second)
    }
    const [c, ca, cat] = [
      await share('', 'c', 'd'),
      await share('c', 'a', 'o'),
      await share('ca', 't', 'r')
    ]
    const expected = [c * ca * cat, c * ca * (1 - cat), 1 - c, c * (1 - ca)]
    for (const [index, each] of choices.entries()) {
      t.ok(
        Math.abs(probabilities[each] - expected[index]) < 1e-3,
        `${each}: ${probabilities[each]}`
      )
    }
    t.is(choice, choices[expected.indexOf(Math.max(...expected))])
    t.alike([stats.promptTokens, stats.generatedTokens], [await model.countTokens(shown), 0])
    t.ok(stats.trialTokens < 16)
  })
}

test('any strings are choices, and none of them becomes a control token', async (t) => {
  const model = await loadScript(t, { '"': ['<|im_end|>', 'y', '<'] })
  const choices = ['<|im_end|>', 'yes', '__proto__', '', ' ', 'a\nb', '"', '😀', '\uD83D']
  const { probabilities } = await model.choose('Hi', choices)
  t.alike(Object.keys(probabilities), choices)
  t.ok(Math.abs(sumOf(probabilities) - 1) < 1e-9)
  t.ok(probabilities.yes > 0.99, 'even though the model would rather end')
  t.alike((await model.choose('Hi', ['only'])).probabilities, { only: 1 })
})

test('it thinks first only if its own options give it a budget', async (t) => {
  const model = await loadScript(
    t,
    { ...THINKER, '"': 'n' },
    { reasoning_budget: 50, json_schema: { type: 'integer' } }
  )
  const quick = await model.choose('Is it?', ['yes', 'no'])
  t.alike([quick.choice, quick.reasoning, quick.warnings], ['no', '', []])
  const slow = await model.choose('Is it?', ['yes', 'no'], {
    generationParams: { reasoning_budget: 4 }
  })
  t.alike(
    [slow.choice, slow.reasoning, slow.stats.reasoningEnd, slow.warnings],
    ['no', 'abab', 'budget', []]
  )

  const script = { ...chain('<|assistant|>', '<think>', 'Hm', '</think>', 'Well', EOS), '"': 'y' }
  const options = { generationParams: { reasoning_budget: -1 } }
  const free = await (await loadScript(t, script)).choose('Is it?', ['yes', 'no'], options)
  t.alike([free.choice, free.reasoning], ['yes', 'Hm'])
})

test('bad input is refused, and the model stays usable', async (t) => {
  const logger = recorder()
  const model = await load(t, randomModel('llama'), { ctx_size: 256 }, { logger })
  const refuses = (choices, options, ...how) =>
    fails(t, model.choose('Hi', choices, options), ...how)
  await refuses([], {}, 'INVALID_ARGUMENT', /list of strings/)
  await refuses('a, b', {}, 'INVALID_ARGUMENT', /list of strings/)
  await refuses(['a', 1], {}, 'INVALID_ARGUMENT', /choices\[1\]/)
  await refuses(['a', 'a'], {}, 'INVALID_ARGUMENT', /Two choices/)
  await refuses(
    Array.from({ length: 3000 }, (_, i) => `${i}`),
    {},
    'LIMIT_EXCEEDED'
  )
  await refuses(['a'], { cacheKey: 'chat' }, 'INVALID_ARGUMENT', /cacheKey/)
  await refuses(['a'], { reasoning_budget: 9 }, 'INVALID_ARGUMENT', /inside generationParams/)
  await refuses(
    ['a', 'b'].map((end) => 'x'.repeat(90) + end),
    {},
    'CONTEXT_OVERFLOW',
    /no room for the choices/
  )
  const signal = abortable()
  await model.suspend()
  const waiting = model.choose('Hi', ['a', 'b'], { signal })
  signal.abort()
  await fails(t, waiting, 'CANCELLED')
  await model.resume()
  const { warnings } = await model.choose('Hi', ['a', 'b'], { generationParams: { temp: 1 } })
  t.ok(/temp does nothing/.test(warnings) && logger.lines.warn.includes(warnings[0]))
  t.is((await ask(model, 'Hi', { predict: 3 })).text.length, 3)
})
