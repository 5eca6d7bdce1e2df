// The requests of bench/data, and what makes a reply to one good.
const { isRightCall } = require('./calls')
const { flawOf } = require('./spoilt')

/**
 * Either `turns` of the user and the assistant, or a `question` for which the model has made a
 * `call` and been given its `result`. A reply must match the pattern `answer`, or be an `accepted` call.
 * @typedef {object} Request
 * @property {string} kind
 * @property {string[]} [turns]
 * @property {import('../..').Tool[]} [tools]
 * @property {string} [question]
 * @property {{ name: string, arguments: Record<string, unknown> }} [call]
 * @property {unknown} [result]
 * @property {string} [answer]
 * @property {Record<string, unknown>} [accepted]
 */

/**
 * @param {string} file
 * @returns {Request[]}
 */
function readRequests(file) {
  const { readRecords } = require('../../dist/lib/tune/records')
  return readRecords(file).map((entry) => Object(entry.fields))
}

/** @param {Request} request */
function promptOf({ turns = [], tools = [], question = '', call, result }) {
  if (!call)
    return turns.map((content, turn) => ({ role: turn % 2 ? 'assistant' : 'user', content }))
  const content = typeof result === 'string' ? result : JSON.stringify(result)
  return [
    ...tools,
    { role: 'user', content: question },
    { role: 'assistant', content: '', tool_calls: [{ id: 'call1', ...call }] },
    { role: 'tool', tool_call_id: 'call1', content }
  ]
}

/**
 * @param {Pick<import('../..').Result, 'text' | 'toolCalls' | 'stats'>} reply
 * @param {Request} request
 */
function isGoodReply({ text, toolCalls, stats }, { answer = '\\S', accepted }) {
  if (accepted) return isRightCall(toolCalls, accepted)
  const isInWords = toolCalls.length === 0 && !/^\s*[{[]/.test(text) && !flawOf(text)
  return stats.stopReason === 'eos' && isInWords && new RegExp(answer, 'i').test(text)
}

module.exports = { isGoodReply, promptOf, readRequests }
