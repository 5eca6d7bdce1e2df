// Small apps with five tools each, for the benchmarks of tool calls. Each function makes a fresh one.
// Rules are tuned on `calendar`, `shop` and `papers`, and reported on `notes` and `home`.
const { z } = require('zod')
const { tool } = require('../..')

/** @typedef {{ system: string, tools: import('../..').ExecutableTool<any>[] }} App */

/**
 * @template {z.ZodRawShape} Shape
 * @param {string} name
 * @param {string} description
 * @param {Shape} shape
 * @param {(args: z.infer<z.ZodObject<Shape>>) => unknown} execute
 */
function define(name, description, shape, execute) {
  return tool({ name, description, parameters: z.object(shape), execute })
}

/**
 * The rows that share a word of three letters or more with the query.
 * @template Row
 * @param {Row[]} rows
 * @param {string} query
 */
function matching(rows, query) {
  const words = query.toLowerCase().match(/\p{L}{3,}/gu) ?? []
  return rows.filter((row) =>
    words.some((word) => JSON.stringify(row).toLowerCase().includes(word))
  )
}

/** @returns {App} */
function notes() {
  let saved = [
    { id: 1, text: 'Cabin wifi password: birch-4471' },
    { id: 2, text: 'Gym locker code: 8052' },
    { id: 3, text: 'Passport expires 14 March 2031' },
    { id: 4, text: 'Bike frame number: WX-20917' }
  ]
  let lastId = saved.length
  const reminders = [{ text: 'Renew the library card', time: 'Monday 10:00' }]
  return {
    system:
      "You are the assistant in a notes app. You keep the user's notes and reminders. Be brief.",
    tools: [
      define('search_notes', "Searches the user's notes", { query: z.string() }, ({ query }) =>
        matching(saved, query)
      ),
      define('add_note', 'Saves a new note', { text: z.string() }, ({ text }) => {
        saved.push({ id: ++lastId, text })
        return { id: lastId, saved: true }
      }),
      define('delete_note', 'Deletes a note by its id', { id: z.number().int() }, ({ id }) => {
        if (!saved.some((note) => note.id === id)) throw new Error(`There is no note ${id}.`)
        saved = saved.filter((note) => note.id !== id)
        return { id, deleted: true }
      }),
      define('add_reminder', 'Sets a reminder', { text: z.string(), time: z.string() }, (each) => {
        reminders.push(each)
        return { ...each, saved: true }
      }),
      define('list_reminders', "Lists the user's reminders", {}, () => reminders)
    ]
  }
}

/** @returns {App} */
function home() {
  const room = z.string()
  return {
    system:
      'You are the voice of a smart home. Help the people who live here, in a sentence or two.',
    tools: [
      define('set_light', "Turns a room's light on or off", { room, on: z.boolean() }, (is) => is),
      define('set_thermostat', 'Sets the heating', { celsius: z.number() }, (is) => is),
      define('get_temperature', 'Measures the temperature of a room', { room }, (is) => ({
        ...is,
        celsius: /bed|schlaf|chambre/i.test(is.room) ? 17 : 23
      })),
      define('get_forecast', "Today's weather outside", {}, () => ({ sky: 'sleet', celsius: 2 })),
      define('start_timer', 'Starts a timer', { minutes: z.number() }, (is) => ({
        ...is,
        running: true
      }))
    ]
  }
}

/** @returns {App} */
function calendar() {
  const events = [
    { id: 11, title: 'Dentist', day: 'Tuesday', time: '14:30' },
    { id: 12, title: 'Budget review', day: 'Thursday', time: '09:15' }
  ]
  const contacts = [{ name: 'Plumber', phone: '555-0142' }]
  const [text, day] = [z.string(), z.string()]
  return {
    system: 'You are a scheduling assistant for an office worker. Keep your replies short.',
    tools: [
      define('list_events', 'The events of a day', { day }, (is) => matching(events, is.day)),
      define('create_event', 'Adds an event', { title: text, day, time: text }, (is) => is),
      define('cancel_event', 'Cancels an event', { id: z.number().int() }, (is) => is),
      define('find_contact', 'Looks up a contact', { name: text }, (is) =>
        matching(contacts, is.name)
      ),
      define('send_message', 'Sends a text message', { to: text, text }, () => ({ sent: true }))
    ]
  }
}

/** @returns {App} */
function shop() {
  const products = [
    { name: 'Steel kettle', euros: 42 },
    { name: 'Wool blanket', euros: 68 }
  ]
  const [text, order] = [z.string(), z.number().int()]
  return {
    system: 'You help the customers of an online shop for household goods. Be friendly.',
    tools: [
      define('search_products', 'Finds products and their prices', { query: text }, (is) =>
        matching(products, is.query)
      ),
      define('add_to_cart', 'Puts a product in the cart', { product: text }, (is) => is),
      define('get_cart', "The cart's contents", {}, () => products.slice(1)),
      define('get_order', "An order's status", { order }, (is) => ({ ...is, status: 'shipped' })),
      define('return_order', 'Starts a return', { order }, (is) => ({ ...is, label: 'RT-5563' }))
    ]
  }
}

/** @returns {App} */
function papers() {
  const documents = [
    { title: 'Lease', text: 'Ends on 30 June. The rent is 940 euros.' },
    { title: 'Car insurance', text: 'Policy KL-77310' }
  ]
  const text = z.string()
  return {
    system: "You are a personal assistant on the user's phone. Answer in a few words.",
    tools: [
      define('find_document', "Searches the user's documents", { query: text }, (is) =>
        matching(documents, is.query)
      ),
      define('save_fact', 'Stores a fact for later', { fact: text }, () => ({ saved: true })),
      define('add_task', 'Adds to the to-do list', { task: text }, () => ({ added: true })),
      define('get_tasks', 'The to-do list', {}, () => ['Descale the kettle']),
      define('get_traffic', 'The traffic on the way to work', {}, () => ({ delay: '12 minutes' }))
    ]
  }
}

/** @type {Record<string, () => App>} */
const APPS = { notes, home, calendar, shop, papers }

/** @param {string} name */
function openApp(name) {
  const open = APPS[name]
  if (!open) throw new Error(`Expected any of ${Object.keys(APPS)} for app but received ${name}.`)
  return open()
}

module.exports = { openApp }
