const { once } = require('node:events')
const http = require('node:http')
const { createHandler } = require('../../dist/lib/server')
const { load } = require('../lib/models')
const { reportGrowth } = require('./watch')

const ROUTES = ['chat/completions', 'responses', 'messages', 'messages/count_tokens']

/** @param {string} folder */
module.exports = async function server(folder) {
  const model = await load(`${folder}/llama.gguf`, { parallel: 4, threads: 1, predict: 24 })
  const listener = http.createServer(createHandler({ model })).listen(0, '127.0.0.1')
  await once(listener, 'listening')
  const { port } = /** @type {import('node:net').AddressInfo} */ (listener.address())
  const target = { host: '127.0.0.1', port, method: 'POST', agent: false }

  /**
   * Half of the clients leave: while sending, while waiting, or in mid-stream.
   * @param {number} id
   */
  const client = async (id) => {
    const text = `Question ${id}`
    const route = ROUTES[id % ROUTES.length]
    const question =
      route === 'responses' ? { input: text } : { messages: [{ role: 'user', content: text }] }
    const body = JSON.stringify({ ...question, user: `User ${id}`, stream: id % 3 > 0 })
    const leaves = Math.random() < 0.5
    let status = 0
    const request = http.request({ ...target, path: `/v1/${route}` }, (reply) => {
      status = Number(reply.on('error', () => {}).resume().statusCode)
    })
    if (leaves && id % 5 === 0) request.write(body.slice(0, 20))
    else request.end(body)
    if (leaves) setTimeout(() => request.destroy(), 60 * Math.random())
    await new Promise((resolve) => request.on('error', () => {}).on('close', resolve))
    if (!leaves && status !== 200) throw new Error(`A client that stayed got status ${status}.`)
  }
  await reportGrowth('2,000 HTTP requests, half of them dropped', 125, (round) =>
    Promise.all(Array.from({ length: 16 }, (_, index) => client(16 * round + index)))
  )
  await (await model.run('No run is left.', { rejectWhenBusy: true })).await()
  listener.close()
  await model.unload()
}
