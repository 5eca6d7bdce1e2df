// Filling a form from a text, with the schema shown to the model and without. The texts and the
// expected values are model-written.
const fs = require('node:fs')
const path = require('node:path')
const { z } = require('zod')
const { ensureReasoner } = require('../scripts/models/catalog')
const { median, row } = require('./lib/figures')
const { generate, load } = require('./lib/models')

/** The first three forms need their descriptions. In the others, a field's name says all. */
const FORMS = {
  price: z.object({
    price: z.int().describe('In cents'),
    currency: z.string().describe('The ISO 4217 code'),
    quantity: z.int()
  }),
  meeting: z.object({
    day: z.coerce.date(),
    start: z.string().describe('24-hour time, as HH:MM'),
    duration: z.int().describe('In minutes')
  }),
  parcel: z.object({
    weight: z.number().describe('In grams'),
    country: z.string().describe('The two-letter ISO code of the destination'),
    fragile: z.boolean()
  }),
  contact: z.object({ first_name: z.string(), email: z.email(), city: z.string() }),
  review: z.object({
    stars: z.int().min(1).max(5),
    mood: z.enum(['pleased', 'annoyed']),
    wants_refund: z.boolean()
  })
}
const DESCRIBED = ['price', 'meeting', 'parcel']

/** @type {{ form: keyof typeof FORMS, text: string, expected: Record<string, unknown> }[]} */
const CASES = fs
  .readFileSync(path.join(__dirname, 'data', 'extraction.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))

/** @param {unknown} value */
const plain = (value) => (value instanceof Date ? value.toISOString().slice(0, 10) : value)

/**
 * @param {import('..')} model
 * @param {(typeof CASES)[number]} given
 * @param {boolean} show_schema
 */
async function extract(model, { form, text, expected }, show_schema) {
  const params = {
    json_schema: FORMS[form],
    show_schema,
    reasoning_budget: 0,
    temp: 0,
    predict: 200
  }
  const start = performance.now()
  const { object, text: answer } = await generate(
    model,
    `Fill in the form, as JSON.\n\n${text}`,
    params
  ).catch((error) => error)
  const fields = Object.entries(expected)
  const right = fields.filter(([key, value]) => plain(object?.[key]) === value).length
  if (right < fields.length)
    console.error(`${show_schema ? 'Shown' : 'Hidden'}: ${answer?.replace(/\s+/g, ' ')}`)
  return { form, right, fields: fields.length, milliseconds: performance.now() - start }
}

module.exports = async function extraction() {
  console.log('\n## Fields that are right\n')
  row('Model', 'Schema', 'Forms with descriptions', 'Without', 'ms')
  row(...Array(5).fill('---'))
  for (const name of /** @type {const} */ (['smollm3', 'granite'])) {
    const model = await load(await ensureReasoner(name), { speculative: undefined })
    for (const isShown of [true, false]) {
      /** @type {Awaited<ReturnType<typeof extract>>[]} */
      const outcomes = []
      for (const each of CASES) outcomes.push(await extract(model, each, isShown))
      const scores = [true, false].map((isDescribed) => {
        const own = outcomes.filter(({ form }) => DESCRIBED.includes(form) === isDescribed)
        const sum = (/** @type {'right' | 'fields'} */ key) =>
          own.reduce((all, each) => all + each[key], 0)
        return `${sum('right')} of ${sum('fields')}`
      })
      const time = median(outcomes.map(({ milliseconds }) => milliseconds))
      row(name, isShown ? 'Shown' : 'Hidden', ...scores, time.toFixed(0))
    }
    await model.unload()
  }
}
