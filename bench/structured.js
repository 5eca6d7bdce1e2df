// What schemas and tools cost.
const path = require('node:path')
const { writeFixtures } = require('../scripts/lib/folders')
const { SOURCE } = require('../scripts/lib/vendor')
const { compare, interleave, row, summary, table, timed } = require('./lib/figures')
const { endless, generate, load } = require('./lib/models')

const PERSON = {
  type: 'object',
  properties: {
    name: { type: 'string', maxLength: 40 },
    age: { type: 'integer', minimum: 0, maximum: 120 },
    role: { enum: ['engineer', 'teacher', 'nurse'] },
    hobbies: { type: 'array', items: { type: 'string', maxLength: 30 }, minItems: 2, maxItems: 3 },
    active: { type: 'boolean' }
  },
  required: ['name', 'age', 'role', 'hobbies', 'active']
}

/**
 * @param {string} name
 * @param {number} optional
 * @returns {import('..').Tool}
 */
function toolOf(name, optional) {
  const entries = Array.from({ length: optional }, (_, i) => [
    `option${i}`,
    { type: i % 2 ? 'string' : 'integer' }
  ])
  const properties = { id: { type: 'string' }, ...Object.fromEntries(entries) }
  return {
    type: 'function',
    name,
    description: 'Does one thing.',
    parameters: { type: 'object', properties, required: ['id'] }
  }
}

/** @param {string} name */
const templateOf = (name) => path.join(SOURCE, 'models', 'templates', `${name}.jinja`)

/** @param {string} file */
async function schemaSpeed(file) {
  const model = await load(file)
  const logit_bias = await endless(model)
  const prompt = 'Describe an imaginary person as JSON, with name, age, role, hobbies and active.'
  /** @param {import('..').GenerationParams} params */
  const speed = (params) => async (/** @type {number} */ seed) =>
    (await generate(model, prompt, { predict: 48, seed, ...params })).stats.TPS
  const rounds = await interleave(15, speed({ json_schema: PERSON }), speed({ logit_bias }))
  compare('Under a schema, tokens/s, beside unconstrained', rounds, '0.9 or more')
  const words = Array.from({ length: 5000 }, (_, i) => `"${(i * 7919).toString(36)}"`)
  for (const [name, grammar] of Object.entries({
    'of 5,000 made-up words': `root ::= word (" " word){99}\nword ::= ${words.join(' | ')}`,
    'whose readings overlap': 'root ::= ([a-z]+ " "?)+ "\\x01"'
  })) {
    const under = await interleave(15, speed({ grammar }), speed({ logit_bias }))
    compare(`Under a grammar ${name}, tokens/s, beside unconstrained`, under, '')
  }
  await model.unload()
}

/** @param {string} file */
async function preparing(file) {
  const tools = Array.from({ length: 30 }, (_, i) => toolOf(`tool${i}`, i === 0 ? 109 : 3))
  for (const [style, template] of Object.entries({
    JSON: 'Qwen-Qwen3-0.6B',
    tagged: 'Qwen3.5-4B'
  })) {
    const model = await load(file, { chat_template: templateOf(template), ctx_size: 8192 })
    // A suspended model prepares a run but does not start it, so the cancel's answer marks the end.
    await model.suspend()
    const times = []
    for (let round = 0; round < 9; round++) {
      times.push(
        await timed(async () =>
          (await model.run([...tools, { role: 'user', content: 'Hi' }])).cancel()
        )
      )
    }
    row(
      `Preparing 30 tools, one with 109 optional arguments, ${style} style, ms`,
      summary(times),
      '',
      '',
      'under 200'
    )
    await model.unload()
  }
}

// The model is recurrent and tiny, so its own cost is small and does not grow with the output.
async function parsing() {
  const config = {
    chat_template: templateOf('Qwen-Qwen3-0.6B'),
    ctx_size: 32768,
    threads: 1,
    reasoning_budget: 0
  }
  const model = await load(path.join(writeFixtures(), 'mamba.gguf'), config)
  /** @param {number} predict */
  const perToken = (predict) => async () =>
    1e6 /
    (
      await generate(model, [toolOf('tool', 1), { role: 'user', content: 'Hi' }], {
        predict,
        temp: 0
      })
    ).stats.TPS
  const rounds = await interleave(3, perToken(20_000), perToken(2000))
  compare('Microseconds a token with tools on, at 20,000 beside 2,000', rounds, 'the same')
  await model.unload()
}

/** @param {string} smallModel */
module.exports = async function structured(smallModel) {
  table('Schemas and tools')
  await schemaSpeed(smallModel)
  await preparing(smallModel)
  await parsing()
}
