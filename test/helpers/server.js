// The server's handler on a loopback port of its own. Node only.
const { createHandler } = require('thinkcap/server')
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
    return { status: response.status, ...(await response.json()) }
  }
  return { url, baseURL: `${url}/v1`, post }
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

module.exports = { WEATHER, loadCaller, startServer }
