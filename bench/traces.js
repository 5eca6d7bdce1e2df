// npm run bench:traces: replays recorded reasoning through the rule that ends a loop.
const path = require('node:path')
const { readArguments } = require('../scripts/lib/arguments')
const { build, nativeTool } = require('../scripts/lib/build')
const { SetupError, capture, main, userPath } = require('../scripts/lib/shell')
const { SOURCE } = require('../scripts/lib/vendor')
const { row } = require('./lib/figures')

const USAGE = 'Usage: npm run bench:traces -- FILE [--json]'

/** @typedef {{ text: string, finished: boolean, correct: boolean }} Trace */
/** @typedef {Trace & { kept: number, seconds: number, bytes: number[] }} Replayed */

/**
 * @param {import('../dist/lib/tune/records').Entry} entry
 * @param {string} name
 */
function flagOf({ place, fields }, name) {
  const word = String(fields[name] ?? '')
    .trim()
    .toLowerCase()
  if (['true', '1', 'yes'].includes(word)) return true
  if (['false', '0', 'no'].includes(word)) return false
  if (name === 'correct' && ['', 'null', 'none'].includes(word)) return false // Ungraded.
  throw new SetupError(`${place}: expected true or false for "${name}" but received '${word}'.`)
}

/**
 * @param {string} file
 * @returns {Trace[]}
 */
function readTraces(file) {
  const { readRecords, textField } = require('../dist/lib/tune/records')
  return readRecords(userPath(file)).map((entry) => {
    const text = Buffer.from(textField(entry, 'reasoning')).toString() // Without lone surrogates.
    const finished = flagOf(entry, 'finished')
    return { text, finished, correct: flagOf(entry, 'correct') && finished }
  })
}

/**
 * @param {Trace[]} traces
 * @returns {Replayed[]}
 */
function replay(traces) {
  const input = traces.map(({ text }) => `${JSON.stringify(text)}\n`).join('')
  const vocabulary = path.join(SOURCE, 'models', 'ggml-vocab-qwen2.gguf')
  const lines = capture(nativeTool('replay'), [vocabulary], { input }).split('\n')
  return traces.map((trace, index) => ({ ...trace, ...JSON.parse(String(lines[index])) }))
}

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0)

/** @param {Uint8Array} bytes */
const charactersIn = (bytes) => bytes.filter((byte) => (byte & 0xc0) !== 0x80).length

/**
 * Each is null if there are no traces of its kind.
 * @param {Replayed[]} traces
 * @param {(trace: Replayed) => number} keptOf In tokens.
 */
function score(traces, keptOf) {
  /** @param {(trace: Replayed) => boolean} isOfKind */
  const shareCut = (isOfKind) => {
    const all = traces.filter(isOfKind)
    const cut = all.filter((trace) => keptOf(trace) < trace.bytes.length)
    return all.length > 0 ? cut.length / all.length : null
  }
  /** @param {(trace: Replayed) => number} from */
  const charactersFrom = (from) =>
    sum(
      traces.map((trace) =>
        charactersIn(Buffer.from(trace.text).subarray(sum(trace.bytes.slice(0, from(trace)))))
      )
    )
  return {
    caught: shareCut((trace) => !trace.finished),
    saved:
      charactersFrom(keptOf) /
      Math.max(
        1,
        charactersFrom(() => 0)
      ),
    cutCorrect: shareCut((trace) => trace.correct),
    cutFinished: shareCut((trace) => trace.finished)
  }
}

/**
 * The lowest cap that cuts no more correct traces than 'auto' does. In a file with none, finished
 * traces stand in for them.
 * @param {Replayed[]} traces
 */
function matchingCap(traces) {
  const correct = traces.filter((trace) => trace.correct)
  const guarded = correct.length > 0 ? correct : traces.filter((trace) => trace.finished)
  const cut = guarded.filter((trace) => trace.kept < trace.bytes.length).length
  return guarded.map((trace) => trace.bytes.length).sort((a, b) => b - a)[cut] ?? 0
}

main(() => {
  const { values, positionals } = readArguments(USAGE, { json: { type: 'boolean' } })
  const [file] = positionals
  if (file === undefined || positionals.length > 1) throw new SetupError(USAGE)
  build()
  const traces = replay(readTraces(file))
  const auto = score(traces, (trace) => trace.kept)
  const tokens = matchingCap(traces)
  const cap = score(traces, () => tokens)
  const microsecondsPerToken =
    (1e6 * sum(traces.map(({ seconds }) => seconds))) /
    Math.max(1, sum(traces.map(({ kept }) => kept)))
  if (values.json) {
    const report = {
      traces: traces.length,
      ...auto,
      microsecondsPerToken,
      fixedCap: { tokens, ...cap }
    }
    return console.log(JSON.stringify(report))
  }
  row('Rule', ...Object.keys(auto))
  row(...Array(5).fill('---'))
  for (const [rule, shares] of Object.entries({
    "'auto'": auto,
    [`A cap of ${tokens} tokens`]: cap
  })) {
    row(rule, ...Object.values(shares).map((share) => share?.toFixed(3) ?? 'none'))
  }
  console.log(
    `\n${traces.length} traces, at ${microsecondsPerToken.toFixed(2)} microseconds a token.`
  )
})
