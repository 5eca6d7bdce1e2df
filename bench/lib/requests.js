// The requests of bench/data, and what makes a reply to one good.
const { areRightCalls, callsOnly } = require('./calls')
const { flawOf } = require('./spoilt')

/** @typedef {{ name: string, arguments: Record<string, unknown>, result: unknown }} AnsweredCall */

/**
 * The chat is `turns` of the user and the assistant, with any calls between them. Or it is a
 * `question`, for which the model may have made a `call` and been given its `result`.
 * @typedef {object} Request
 * @property {string} [kind]
 * @property {string} [app] One of apps.js, whose system prompt and tools come first.
 * @property {import('../..').Tool[]} [tools]
 * @property {(string | AnsweredCall)[]} [turns]
 * @property {string} [question]
 * @property {Omit<AnsweredCall, 'result'>} [call]
 * @property {unknown} [result]
 * @property {string} [answer] A pattern that a good reply matches.
 * @property {string | null} [tool] Or: the only tool that it calls. Null for none.
 * @property {import('./calls').Accepted | import('./calls').Accepted[]} [accepted] Or: its calls.
 */

/**
 * @param {string} file
 * @returns {Request[]}
 */
function readRequests(file) {
  const { readRecords } = require('../../dist/lib/tune/records')
  return readRecords(file).map((entry) => Object(entry.fields))
}

/**
 * @param {Request} request
 * @returns {(import('../..').Message | import('../..').Tool)[]}
 */
function promptOf({ app, tools = [], question = '', call, result, turns }) {
  const opened = app ? require('./apps').openApp(app) : undefined
  let texts = 0
  /** @type {(turn: string | AnsweredCall, index: number) => import('../..').Message[]} */
  const messagesOf = (turn, index) => {
    if (typeof turn === 'string')
      return [{ role: texts++ % 2 ? 'assistant' : 'user', content: turn }]
    const { result, ...made } = turn
    const id = `call${index}`
    const content = typeof result === 'string' ? result : JSON.stringify(result)
    return [
      { role: 'assistant', content: '', tool_calls: [{ id, ...made }] },
      { role: 'tool', tool_call_id: id, content }
    ]
  }
  return [
    ...(opened ? [{ role: 'system', content: opened.system }, ...opened.tools] : tools),
    ...(turns ?? (call ? [question, { ...call, result }] : [question])).flatMap(messagesOf)
  ]
}

/** @param {Request} request */
const isJudgedByCalls = ({ tool, accepted }) => tool !== undefined || accepted !== undefined

/**
 * @param {Pick<import('../..').Result, 'text' | 'toolCalls' | 'stats'>} reply
 * @param {Request} request
 */
function isGoodReply({ text, toolCalls, stats }, { kind, answer = '\\S', tool, accepted }) {
  if (accepted) return areRightCalls(toolCalls, [accepted].flat())
  if (tool !== undefined) return callsOnly(tool, toolCalls)
  // A long answer may be asked to have the words of a doubt.
  const isClean = kind?.startsWith('long') || !(/^\s*[{[]/.test(text) || flawOf(text))
  const isInWords = toolCalls.length === 0 && isClean
  return stats.stopReason === 'eos' && isInWords && new RegExp(answer, 'i').test(text)
}

module.exports = { isGoodReply, isJudgedByCalls, promptOf, readRequests }
