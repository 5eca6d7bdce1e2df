// npm run bench -- acting: `act` on each reasoning model, on tasks of one or two calls. It prints each answer.
const { z } = require('zod')
const Llm = require('..')
const { REASONER_NAMES, ensureReasoner } = require('../scripts/models/catalog')

/** @param {Record<string, unknown>} table @param {string} key */
function lookUp(table, key) {
  const found = Object.entries(table).find(([name]) => key.toLowerCase().includes(name))
  if (found === undefined) throw new Error(`Nothing is known of ${key}.`)
  return found[1]
}

const WEATHER = { oslo: [-3, 'snow'], lima: [24, 'sun'], cairo: [31, 'wind'], kyoto: [12, 'rain'] }
const ORDERS = {
  1042: ['shipped', 'Kyoto'],
  2077: ['cancelled', 'Lima'],
  3310: ['packed', 'Cairo']
}
const TOOLS = [
  Llm.tool({
    name: 'get_weather',
    description: 'The weather in a city now',
    parameters: z.object({ city: z.string() }),
    execute({ city }) {
      const [celsius, sky] = Object(lookUp(WEATHER, city))
      return { city, celsius, sky }
    }
  }),
  Llm.tool({
    name: 'get_order',
    description: "An order's status and the city that it goes to",
    parameters: z.object({ id: z.number().int() }),
    execute({ id }) {
      const [status, city] = Object(lookUp(ORDERS, String(id)))
      return { id, status, city }
    }
  }),
  Llm.tool({
    name: 'get_price',
    description: "A product's price in euros",
    parameters: z.object({ product: z.string() }),
    execute: ({ product }) => ({
      product,
      euros: lookUp({ lamp: 37, chair: 85, desk: 240 }, product)
    })
  }),
  Llm.tool({
    name: 'set_timer',
    description: 'Starts a timer',
    parameters: z.object({ minutes: z.number() }),
    execute: ({ minutes }) => `The timer is set for ${minutes} minutes.`
  })
]

/** Each with what a right answer has. @type {[string, ...RegExp[]][]} */
const TASKS = [
  ["What's the weather in Oslo?", /-3|snow/],
  ['Do I need an umbrella in Kyoto right now?', /rain/],
  ['How hot is it in Cairo?', /\b31\b/],
  ['Has order 1042 been shipped?', /shipped/],
  ['Where is order 3310 going?', /Cairo/],
  ['What happened to my order 2077?', /cancel/],
  ['How much is the lamp?', /37/],
  ['What do three chairs cost?', /255/],
  ['Set a timer for a quarter of an hour.', /15/],
  ['Can I afford the desk with 200 euros?', /240/],
  ["What's the status of order 9999?", /^[^{]*(not|no |couldn|unknown)/i],
  ['¿Qué tiempo hace en Lima?', /24/],
  ['Is it warmer in Lima or in Cairo?', /Cairo is (the )?warmer|warmer in Cairo/],
  ['What is the weather in Oslo and in Kyoto?', /snow/, /rain/],
  ['What do the lamp and the desk cost together?', /277/],
  ['Give me the status of orders 1042 and 3310.', /shipped/, /pack/],
  ['What is the weather in the city that order 1042 goes to?', /Kyoto/, /rain|12/],
  ['How warm is it where order 3310 is being sent?', /\b31\b/],
  ['Set a timer for 5 minutes, and tell me the price of a chair.', /\b5\b|five/, /85/],
  ['How much more does the chair cost than the lamp?', /48/]
]

/** @param {import('../scripts/models/catalog').Reasoner} name */
async function actOn(name) {
  const files = { model: await ensureReasoner(name) }
  const model = new Llm({ files, config: { seed: Number(process.env.SEED ?? 1), parallel: 10 } })
  await model.load()
  const outcomes = TASKS.map(async ([content, ...expected]) => {
    const response = await model.act([...TOOLS, { role: 'user', content }])
    const { text, toolCalls, stats } = await response.result()
    const isRight = toolCalls.length > 0 && expected.every((each) => each.test(text))
    const calls = toolCalls.map(({ name, argumentsText }) => name + argumentsText).join(' ')
    console.log(
      `${isRight ? 'Right' : 'WRONG'}: ${content}\n  ${calls}\n  ${JSON.stringify(text)}, ${stats.generatedTokens} tokens`
    )
    return isRight
  })
  console.log(
    `${name}: ${(await Promise.all(outcomes)).filter(Boolean).length} of ${TASKS.length} right`
  )
  await model.unload()
}

module.exports = async function acting() {
  for (const name of REASONER_NAMES) await actOn(name)
}
