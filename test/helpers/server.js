// The server's handler on a loopback port of its own. Node only.
const { createHandler } = require('thinkcap/server')
const { scriptedModel } = require('thinkcap/testing')
const { chain } = require('../fixtures/models')
const { EOS } = require('../fixtures/vocabulary')
const { listen } = require('./hub')
const { loadScript, vendoredTemplate } = require('./index')

async function startServer(t, options) {
  const { url } = await listen(t, createHandler(options))
  const post = async (path, body, more) => {
    const response = await fetch(`${url}/v1/${path}`, {
      method: 'POST',
      body: JSON.stringify(body),
      ...more
    })
    return { status: response.status, ...(await response.json()) } // A response has a status of its own.
  }
  // The values of a stream's events.
  const stream = async (path, body) => {
    const init = { method: 'POST', body: JSON.stringify({ ...body, stream: true }) }
    const text = await (await fetch(`${url}/v1/${path}`, init)).text()
    return [...text.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json))
  }
  return { url, baseURL: `${url}/v1`, post, stream }
}

// A server whose model gives these replies. `seen` has what the model was asked.
async function startScripted(t, replies, options) {
  const seen = []
  const model = scriptedModel(
    (request) => replies[Math.min(seen.push(request), replies.length) - 1]
  )
  t.teardown(() => model.unload())
  await model.load()
  return { ...(await startServer(t, { model, ...options })), seen, model }
}

// The least that each route takes.
const ROUTES = {
  'chat/completions': (content) => ({ messages: [{ role: 'user', content }] }),
  completions: (prompt) => ({ prompt }),
  responses: (input) => ({ input }),
  messages: (content) => ({ messages: [{ role: 'user', content }] })
}

const WEATHER = {
  type: 'function',
  function: {
    name: 'weather',
    description: 'The forecast for a city',
    parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] }
  }
}

// Calls the tool in three pieces, or failing that answers.
function loadCaller(t) {
  const pieces = ['\n{"name": "weather", "arguments": {', '"city": "Os', 'lo"}}\n']
  const script = {
    '\n': ['<tool_call>', 'Sunny.'],
    ...chain('<tool_call>', ...pieces, '</tool_call>', EOS)
  }
  return loadScript(t, script, {
    chat_template: vendoredTemplate('Qwen-Qwen3-0.6B'),
    force_reasoning: false
  })
}

module.exports = { ROUTES, WEATHER, loadCaller, startScripted, startServer }
